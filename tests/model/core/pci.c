/* Family 10h's northbridges: one PCI function for each socket, in which software chooses the IBS LVT offset. */
#include "tests/model/config/config.h"
#include "tests/model/core/core.h"
#include "tests/model/hv/hv.h"
#include "tests/model/log.h"

#define PORT_ADDRESS 0xCF8
#define PORT_DATA    0xCFC

#define ADDRESS_ENABLE   BIT(31)
#define ADDRESS_EXTENDED BITS(27, 24) /* register bits 11:8 */
#define ADDRESS_BUS      BITS(23, 16)
#define ADDRESS_DEVICE   BITS(15, 11)
#define ADDRESS_FUNCTION BITS(10, 8)
#define ADDRESS_REGISTER BITS(7, 2)

#define NB_CFG_EXTENDED_ACCESS BIT(46)

#define FIRST_DEVICE    0x18
#define MAX_NODES       8
#define MISC_FUNCTION   3
#define MISC_ID         UINT32_C(0x12031022)
#define REG_ID          0x000
#define REG_IBS_CONTROL 0x1CC
#define NOT_NORTHBRIDGE (-1)

static uint32_t address;
static uint32_t ibs_control[MAX_NODES];

void pci_reset(void)
{
    bool present = config.profile->traits & OFFSET_SET_THROUGH_PCI;
    hv_intercept_msr(MSR_NB_CFG, true);
    hv_intercept_port(PORT_ADDRESS, present);
    for (size_t byte = 0; byte < sizeof(uint32_t); byte++)
        hv_intercept_port((uint16_t)(PORT_DATA + byte), present);
    for (unsigned node = 0; node < MAX_NODES; node++)
        ibs_control[node] = config.faults[FAULT_pci_locked_with_offset] ? IBS_CTL_VALID | 1 : 0;
}

uint32_t pci_ibs_control(uint32_t socket)
{
    return ibs_control[socket % MAX_NODES];
}

void pci_access_nb_cfg(struct cpu *cpu, bool write, uint64_t *value)
{
    if (write) {
        log_write(cpu, "msr", MSR_NB_CFG, *value);
        cpu->nb_cfg = *value;
    } else {
        *value = cpu->nb_cfg;
    }
}

static int addressed_node(uint16_t port)
{
    uint64_t node = field_get(address, ADDRESS_DEVICE) - FIRST_DEVICE;
    bool ours = port >= PORT_DATA && (address & ADDRESS_ENABLE) && !(address & ADDRESS_BUS) &&
                field_get(address, ADDRESS_FUNCTION) == MISC_FUNCTION && node <= cpus[cpu_count - 1].socket;
    return ours ? (int)node : NOT_NORTHBRIDGE;
}

static uint32_t addressed_register(const struct cpu *cpu)
{
    uint64_t high = cpu->nb_cfg & NB_CFG_EXTENDED_ACCESS ? field_get(address, ADDRESS_EXTENDED) : 0;
    return (uint32_t)(high << 8 | (address & ADDRESS_REGISTER));
}

uint32_t pci_in(const struct cpu *cpu, uint16_t port, unsigned bytes)
{
    int node = addressed_node(port);
    if (node == NOT_NORTHBRIDGE)
        return port == PORT_ADDRESS ? address : x86_in(port, bytes);
    uint32_t reg = addressed_register(cpu);
    uint32_t value = reg == REG_IBS_CONTROL ? ibs_control[node] : 0;
    return (reg == REG_ID ? MISC_ID : value) >> (8 * (port - PORT_DATA));
}

void pci_out(const struct cpu *cpu, uint16_t port, unsigned bytes, uint32_t value)
{
    int node = addressed_node(port);
    if (port == PORT_ADDRESS) {
        address = value;
        x86_out(port, bytes, value & ~(uint32_t)ADDRESS_EXTENDED);
    } else if (node == NOT_NORTHBRIDGE) {
        x86_out(port, bytes, value);
    } else if (addressed_register(cpu) != REG_IBS_CONTROL) {
        log_misuse(cpu, "write to northbridge register %x", addressed_register(cpu));
    } else {
        log_write(cpu, "pci", address, value);
        if (!has_fault(cpu, pci_locked) && !has_fault(cpu, pci_locked_with_offset))
            ibs_control[node] = value & (IBS_CTL_VALID | IBS_CTL_OFFSET);
    }
}
