/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the MEM-AP behind which a Cortex-M sits, and lets go of it. */
#include "probe/adi/vendors.h"

#include "base/array.h"
#include "base/clock.h"

#include <stdio.h>

/* Word size, privileged data accesses marked as the debugger's, which spares SysTick's COUNTFLAG. */
#define CSW_DEBUGGER_WORD 0xa3000002U
#define CSW_DEVICE_EN 0x40U
#define CSW_SECURE_EN 0x00800000U
#define CSW_CACHEABLE 0x08000000U
#define CSW_NON_SECURE 0x40000000U

#define IDR_IS_MEM_AP(idr) (((idr) >> 13 & 0xf) == 8)
#define IDR_TYPE(idr) ((idr)&0xf)
#define IDR_TYPE_AHB3 1
#define IDR_TYPE_AHB5 5
#define IDR_TYPE_AHB5_HPROT 8
#define IDR_NORDIC_CTRL_AP 0x02880000U

#define ADIV6_AP_REGISTERS 0xd00U
#define ADIV6_AP_STRIDE 0x2000U
#define SCANNED_APS 8
#define MAX_PORTS 32

/* CoreSight components, of 4 KiB each (IHI 0029). */
#define DP_BANK_BASEPTR0 2
#define COMPONENT_DEVARCH 0xfbcU
#define DEVARCH_MEM_AP 0x0a17U
#define DEVARCH_ROM_TABLE 0x0af7U
#define ENTRY_PRESENT 1U
#define ENTRY_ADDRESS 0xfffff000U
#define MAX_COMPONENTS 64
#define MAX_ENTRIES 64
#define PSOC_C3_AP 0xf0002000U

#define DHCSR 0xe000edf0U
#define DHCSR_C_DEBUGEN 1U
#define CPUID 0xe000ed00U
#define CPUID_IS_MAINLINE(cpuid) (((cpuid) >> 16 & 0xf) == 0xf)
/* The architecture field is C for ARMv6-M and Baseline, F for the rest. */
#define CPUID_IS_M_PROFILE(cpuid) (((cpuid) >> 16 & 0xf) == 0xc || ((cpuid) >> 16 & 0xf) == 0xf)

#define ATTEMPTS 6
#define WAKE_NS (2 * CYC_NS_PER_S)

struct port {
	uint32_t select;
	uint32_t idr;
	uint32_t csw;
	uint32_t cpuid;
	bool disabled; /* a memory port that the chip has closed */
	bool has_core;
};

struct search {
	uint32_t aps[MAX_PORTS]; /* numbers, or in ADIv6 addresses */
	size_t count, next;
	uint32_t wanted, cores;
	bool found, locked;
	struct port port; /* the last that was examined */
};

static bool is_adiv6(const struct cyc_adi *adi)
{
	return DPIDR_VERSION(adi->dpidr) == DPIDR_VERSION_ADIV6;
}

static int examine_once(struct cyc_adi *adi, struct port *port, struct cyc_error *err)
{
	uint32_t found = 0;
	const struct cyc_transfer identify[] = {
		{ .request = DP_SELECT, .value = port->select + (AP_IDR & 0xf0) },
		{ .request = CYC_REQUEST_AP | CYC_REQUEST_READ | (AP_IDR & 0xc), .into = &port->idr },
		{ .request = DP_SELECT, .value = port->select },
	};
	int status = adi->wire->transfer(adi, identify, CYC_COUNT(identify), err);
	const uint32_t type = IDR_TYPE(port->idr);

	if (status || !IDR_IS_MEM_AP(port->idr) ||
	    (type != IDR_TYPE_AHB3 && type != IDR_TYPE_AHB5 && type != IDR_TYPE_AHB5_HPROT))
		return status;
	status = cyc_adi_read(adi, CYC_REQUEST_AP | AP_CSW, &found, err);
	port->disabled = !status && !(found & CSW_DEVICE_EN);
	if (status || port->disabled)
		return status;
	/* Cacheable, so that variables are read as a Cortex-M7 sees them. */
	port->csw = CSW_DEBUGGER_WORD | CSW_CACHEABLE;
	if (type != IDR_TYPE_AHB3 && !(found & CSW_SECURE_EN))
		port->csw |= CSW_NON_SECURE;

	const struct cyc_transfer read_cpuid[] = {
		{ .request = CYC_REQUEST_AP | AP_CSW, .value = port->csw },
		{ .request = CYC_REQUEST_AP | AP_TAR, .value = CPUID },
		{ .request = CYC_REQUEST_AP | CYC_REQUEST_READ | AP_DRW, .into = &port->cpuid },
	};

	status = adi->wire->transfer(adi, read_cpuid, CYC_COUNT(read_cpuid), err);
	/* Some chips read as 0 while they sleep. */
	for (const uint64_t deadline = cyc_clock_now() + WAKE_NS;
	     !status && !port->cpuid && cyc_clock_now() < deadline;)
		status = cyc_adi_read(adi, CYC_REQUEST_AP | AP_DRW, &port->cpuid, err);
	port->has_core = !status && CPUID_IS_M_PROFILE(port->cpuid);
	return status;
}

/* A port that keeps answering FAULT has no core, which is no failure. */
static int examine(struct cyc_adi *adi, uint32_t ap, struct port *port, struct cyc_error *err)
{
	const uint64_t deadline = cyc_clock_now() + WAKE_NS;
	int status = 0;

	/* A sleeping chip answers WAIT until it wakes. */
	for (uint32_t attempt = 0; attempt < ATTEMPTS || (status == CYC_BUSY && cyc_clock_now() < deadline);
	     attempt++) {
		*port = (struct port){ .select = is_adiv6(adi) ? ap + ADIV6_AP_REGISTERS : ap << 24 };
		status = examine_once(adi, port, err);
		if (!cyc_link_may_recover(status))
			break;
		cyc_adi_recover(adi, status);
	}
	return status == CYC_FAULT ? 0 : status;
}

static void add_port(struct search *search, uint32_t ap)
{
	for (size_t i = 0; i < search->count; i++) {
		if (search->aps[i] == ap)
			return;
	}
	if (search->count < MAX_PORTS)
		search->aps[search->count++] = ap;
}

/* ADIv6 lists its ports in a tree of ROM tables. What cannot be read is passed over. */
static void add_listed_ports(struct cyc_adi *adi, struct search *search)
{
	uint32_t components[MAX_COMPONENTS] = { 0 };
	struct cyc_error ignored;
	size_t count = 0;

	if (!cyc_adi_write(adi, DP_SELECT, DP_BANK_BASEPTR0, &ignored) &&
	    !cyc_adi_read(adi, DP_DPIDR, components, &ignored))
		count = components[0] & ENTRY_PRESENT;
	for (size_t i = 0; i < count; i++) {
		const uint32_t base = components[i] & ENTRY_ADDRESS;
		uint32_t kind, entry;

		if (cyc_adi_read_port(adi, base, COMPONENT_DEVARCH, &kind, &ignored))
			continue;
		if ((kind & 0xffff) == DEVARCH_MEM_AP)
			add_port(search, base);
		for (uint32_t j = 0;
		     (kind & 0xffff) == DEVARCH_ROM_TABLE && j < MAX_ENTRIES && count < MAX_COMPONENTS &&
		     !cyc_adi_read_port(adi, base, 4 * j, &entry, &ignored) && entry;
		     j++) {
			if (entry & ENTRY_PRESENT)
				components[count++] = base + (entry & ENTRY_ADDRESS);
		}
	}
}

static int search_on(struct cyc_adi *adi, struct search *search, struct cyc_error *err)
{
	while (search->next < search->count && !search->found) {
		const int status = examine(adi, search->aps[search->next++], &search->port, err);

		if (status)
			return status;
		search->locked |= search->port.disabled || search->port.idr == IDR_NORDIC_CTRL_AP;
		search->found = search->port.has_core && search->cores++ == search->wanted;
	}
	return 0;
}

static int refuse_ports(struct cyc_adi *adi, const struct cyc_probe_options *options,
			const struct search *search, struct cyc_error *err)
{
	if (search->cores)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the chip has no core %u; the last one that answers is --core %u",
				options->core, search->cores - 1);
	if (!is_adiv6(adi) && cyc_adi_explain_closed_port(adi, err))
		return err->status;
	if (search->locked)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the chip is locked against debugging; only its vendor's mass erase unlocks "
				"it, which cyccnt never does, so flash a build without the protection");
	if (options->has_ap)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"no Cortex-M answers behind access port %u; leave out --ap to search for one",
				options->ap);
	return cyc_fail(err, CYC_UNSUPPORTED,
			"no Cortex-M answers behind the first %d access ports; name its port with --ap",
			SCANNED_APS);
}

/* On a PSoC 6 the first core, behind AP 1, is a Cortex-M0+ that mostly starts the Cortex-M4 and sleeps. */
static void mention_larger_core(struct cyc_adi *adi, uint32_t ap)
{
	struct cyc_link_info *info = &adi->link.info;
	struct port next;

	if (!examine(adi, ap + 1, &next, &(struct cyc_error){ 0 }) && next.has_core &&
	    CPUID_IS_MAINLINE(next.cpuid) && !info->advice[0])
		snprintf(info->advice, sizeof(info->advice),
			 "this is the smaller of the chip's cores; if your firmware runs on the larger one, "
			 "use --core 1");
}

static int find_core(struct cyc_adi *adi, const struct cyc_probe_options *options, struct cyc_error *err)
{
	const bool adiv6 = is_adiv6(adi);
	struct search search = { .wanted = adi->target_id || options->has_ap ? 0 : options->core };

	if (options->has_ap && (adiv6 ? options->ap % 0x1000 != 0 : options->ap > UINT8_MAX))
		return cyc_fail(err, CYC_INVALID, "on this chip --ap takes %s",
				adiv6 ? "an address such as 0x2000" : "a number from 0 to 255");
	for (uint32_t i = 0; i < SCANNED_APS; i++)
		add_port(&search, options->has_ap ? options->ap : adiv6 ? (i + 1) * ADIV6_AP_STRIDE : i);

	int status = search_on(adi, &search, err);

	if (!status && !search.found && adiv6 && !options->has_ap) {
		add_listed_ports(adi, &search);
		add_port(&search, PSOC_C3_AP);
		status = search_on(adi, &search, err);
	}
	if (status || !search.found)
		return status ? status : refuse_ports(adi, options, &search, err);

	const uint32_t ap = search.aps[search.next - 1];

	adi->ap_select = search.port.select;
	adi->csw = search.port.csw;
	snprintf(adi->link.info.port, sizeof(adi->link.info.port), adiv6 ? "AP 0x%x" : "AP %u", ap);
	if (!adiv6 && ap && !options->has_ap && !options->core && !CPUID_IS_MAINLINE(search.port.cpuid))
		mention_larger_core(adi, ap);
	return 0;
}

int cyc_adi_attach(struct cyc_adi *adi, const struct cyc_probe_options *options, struct cyc_error *err)
{
	int status = cyc_adi_reattach(adi, err);

	if (!status)
		cyc_adi_keep_awake(adi);
	if (!status)
		status = find_core(adi, options, err);
	adi->cache = (struct cyc_adi_cache){ 0 };
	return status;
}

bool cyc_adi_detach(struct cyc_adi *adi)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *dhcsr = cyc_batch_read(&batch, DHCSR);

	if (!adi->dpidr || (adi->csw && (cyc_link_run(&adi->link, &batch, &(struct cyc_error){ 0 }) ||
					 *dhcsr & DHCSR_C_DEBUGEN)))
		return false;
	cyc_adi_let_sleep(adi);
	cyc_adi_power_down(adi);
	return true;
}
