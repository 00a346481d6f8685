#include "arch/family10h.h"

#include "arch/msr.h"
#include "arch/trace.h"
#include "arch/x86.h"
#include "lib/ibs/regs.h"

#define MSR_NB_CFG                0xC001001FU
#define NB_CFG_ENABLE_CF8_EXT_CFG BIT(46)

#define PCI_ADDRESS_PORT          0xCF8
#define PCI_DATA_PORT             0xCFC
#define PCI_ADDRESS_ENABLE        BIT(31)
#define PCI_ADDRESS_REGISTER_HIGH BITS(27, 24)
#define PCI_ADDRESS_DEVICE        BITS(15, 11)
#define PCI_ADDRESS_FUNCTION      BITS(10, 8)
#define PCI_REGISTER_HIGH         BITS(11, 8)
#define PCI_REGISTER_LOW          BITS(7, 0)
#define PCI_ID                    0x000U

/* Node n is device 18h + n of bus 0. */
#define NODES_MAX         8U
#define NODE_FIRST_DEVICE 0x18U
#define NB_MISC_FUNCTION  3U
#define NB_MISC_ID        0x12031022U
#define NB_MISC_IBS_CTL   0x1CCU

static struct {
    bool changed;
    uint32_t ibs_ctl;
} nodes[NODES_MAX];

static bool touched, assigned, held;

static uint32_t select_register(unsigned node, uint32_t offset)
{
    uint32_t address =
        (uint32_t)(PCI_ADDRESS_ENABLE | field_make(field_get(offset, PCI_REGISTER_HIGH), PCI_ADDRESS_REGISTER_HIGH) |
                   field_make(NODE_FIRST_DEVICE + node, PCI_ADDRESS_DEVICE) |
                   field_make(NB_MISC_FUNCTION, PCI_ADDRESS_FUNCTION) | (offset & PCI_REGISTER_LOW));
    port_write32(PCI_ADDRESS_PORT, address);
    return address;
}

static uint32_t config_read(unsigned node, uint32_t offset)
{
    select_register(node, offset);
    return port_read32(PCI_DATA_PORT);
}

static void write_ibs_ctl(unsigned node, uint32_t value)
{
    trace_write(TRACE_PCI, select_register(node, NB_MISC_IBS_CTL), value);
    port_write32(PCI_DATA_PORT, value);
}

/* Without this, the ports would drop the high bits of the offset and reach another register. */
static bool extended_access_begin(uint64_t *nb_cfg)
{
    return msr_read(MSR_NB_CFG, nb_cfg) && msr_write(MSR_NB_CFG, *nb_cfg | NB_CFG_ENABLE_CF8_EXT_CFG) &&
           (msr_value(MSR_NB_CFG) & NB_CFG_ENABLE_CF8_EXT_CFG);
}

bool family10h_assign_offset(unsigned offset)
{
    uint64_t nb_cfg;
    if (held) {
        return assigned;
    }
    if (!extended_access_begin(&nb_cfg)) {
        return false;
    }
    uint32_t wanted = (uint32_t)(IBS_CTL_LVT_OFFSET_VALID | field_make(offset, IBS_CTL_LVT_OFFSET));
    touched = true;
    unsigned found = 0;
    unsigned accepted = 0;
    for (unsigned node = 0; node < NODES_MAX; node++) {
        if (config_read(node, PCI_ID) == NB_MISC_ID) {
            nodes[node].ibs_ctl = config_read(node, NB_MISC_IBS_CTL);
            nodes[node].changed = true;
            write_ibs_ctl(node, wanted);
            found++;
            accepted += config_read(node, NB_MISC_IBS_CTL) == wanted;
        }
    }
    msr_write(MSR_NB_CFG, nb_cfg);
    if (accepted < found) {
        family10h_restore();
    }
    assigned = found && accepted == found;
    return assigned;
}

void family10h_restore(void)
{
    if (held || !touched) {
        return;
    }
    touched = assigned = false;
    for (unsigned node = 0; node < NODES_MAX; node++) {
        uint64_t nb_cfg;
        if (nodes[node].changed && extended_access_begin(&nb_cfg)) {
            write_ibs_ctl(node, nodes[node].ibs_ctl);
            msr_write(MSR_NB_CFG, nb_cfg);
        }
        nodes[node].changed = false;
    }
}

void family10h_hold(void)
{
    held = true;
}

void family10h_release(void)
{
    held = false;
    family10h_restore();
}
