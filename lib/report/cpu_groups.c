#include "lib/report/cpu_groups.h"

#include "lib/base/text.h"

#define RANGES_TEXT_SIZE 240
#define RANGE_TEXT_MAX   sizeof ",4294967295-4294967295,..."

/* In a group no larger than this, every CPU is an odd one. */
#define DESCRIBED_GROUP_MAX 4U

const char *cpu_describe(const struct board *board, unsigned cpu, char text[CPU_TEXT_SIZE])
{
    const struct board_cpu *place = &board->cpus[cpu];
    text_format(text, CPU_TEXT_SIZE, "cpu %u (socket %u, core %u, APIC id %u)", cpu, place->socket, place->core,
                place->apic_id);
    return text;
}

void cpu_groups_add(struct cpu_groups *groups, unsigned cpu, const char *text)
{
    unsigned index = 0;
    while (index < groups->count && !text_equal(groups->groups[index].text, text)) {
        index++;
    }
    if (index == CPU_GROUPS_MAX) {
        index--;
        text_format(groups->groups[index].text, CAUSE_SIZE, "differ in further ways; run them one by one");
    } else if (index == groups->count) {
        text_format(groups->groups[groups->count++].text, CAUSE_SIZE, "%s", text);
    }
    groups->groups[index].size++;
    groups->group_of[cpu] = (uint8_t)(index + 1);
}

static bool is_member(const struct cpu_groups *groups, unsigned index, unsigned cpu)
{
    return cpu < groups->board->cpu_count && groups->group_of[cpu] == index + 1;
}

static void format_ranges(const struct cpu_groups *groups, unsigned index, char text[RANGES_TEXT_SIZE])
{
    *text = '\0';
    for (unsigned cpu = 0; cpu < groups->board->cpu_count; cpu++) {
        if (!is_member(groups, index, cpu)) {
            continue;
        }
        if (text_length(text) + RANGE_TEXT_MAX > RANGES_TEXT_SIZE) {
            text_append(text, RANGES_TEXT_SIZE, ",...");
            return;
        }
        unsigned first = cpu;
        while (is_member(groups, index, cpu + 1)) {
            cpu++;
        }
        text_append(text, RANGES_TEXT_SIZE, "%s%u", *text ? "," : "", first);
        if (cpu > first) {
            text_append(text, RANGES_TEXT_SIZE, "-%u", cpu);
        }
    }
}

void cpu_groups_print(const struct cpu_groups *groups, const struct out *out, const char *prefix)
{
    unsigned largest = 0;
    for (unsigned index = 0; index < groups->count; index++) {
        largest = groups->groups[index].size > groups->groups[largest].size ? index : largest;
    }
    for (unsigned index = 0; index < groups->count; index++) {
        char line[RANGES_TEXT_SIZE + CAUSE_SIZE];
        format_ranges(groups, index, line);
        text_append(line, sizeof line, " %s", groups->groups[index].text);
        out_wrapped(out, prefix, line);

        bool odd = index != largest && groups->groups[index].size <= DESCRIBED_GROUP_MAX;
        for (unsigned cpu = 0; odd && cpu < groups->board->cpu_count; cpu++) {
            if (is_member(groups, index, cpu)) {
                out_printf(out, "%s  that is %s\n", prefix, cpu_describe(groups->board, cpu, line));
            }
        }
    }
}
