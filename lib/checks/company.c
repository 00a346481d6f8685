#include "lib/checks/company.h"

static bool disturbs(const struct board_cpu *a, const struct board_cpu *b, enum company company)
{
    return company == WITH_QUIET_CORE ? a->core_id == b->core_id : a->ccx_id == b->ccx_id;
}

struct cpu_set company_next_wave(const struct board *board, enum company company, struct cpu_set *waiting)
{
    struct cpu_set wave = {0};
    bool quiet = company == WITH_QUIET_CORE || company == WITH_QUIET_CCX;
    FOR_EACH_CPU (cpu, waiting) {
        unsigned other = quiet ? cpu_set_next(&wave, 0) : CPUS_MAX;
        while (other < CPUS_MAX && !disturbs(&board->cpus[cpu], &board->cpus[other], company)) {
            other = cpu_set_next(&wave, other + 1);
        }
        if (other == CPUS_MAX) {
            cpu_set_add(&wave, cpu);
            cpu_set_remove(waiting, cpu);
        }
    }
    return wave;
}

static enum company distance(const struct board_cpu *a, const struct board_cpu *b)
{
    if (a->socket != b->socket) {
        return WITH_OTHER_SOCKET;
    }
    if (a->core_id == b->core_id) {
        return WITH_SIBLING;
    }
    if (a->ccx_id == b->ccx_id) {
        return WITH_SAME_CCX;
    }
    return a->node == b->node ? WITH_OTHER_CCX : WITH_OTHER_NODE;
}

unsigned company_partner(const struct board *board, enum company company, unsigned cpu, const struct cpu_set *free)
{
    unsigned other = cpu_set_next(free, cpu + 1);
    while (other < CPUS_MAX && distance(&board->cpus[cpu], &board->cpus[other]) != company) {
        other = cpu_set_next(free, other + 1);
    }
    return other;
}

const char *company_needs(enum company company)
{
    static const char *const needs[] = {
        [WITH_SIBLING] = "two threads in a core", [WITH_SAME_CCX] = "two cores in a CCX",
        [WITH_OTHER_CCX] = "two CCXs in a node",  [WITH_OTHER_NODE] = "two nodes in a socket",
        [WITH_OTHER_SOCKET] = "two sockets",
    };
    return needs[company];
}
