/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Wakes a debug port, and finds the MEM-AP behind which a Cortex-M sits. */
#include "probe/adi/adi.h"

#include "base/array.h"
#include "base/clock.h"

#include <stdio.h>

#define DPIDR_VERSION(dpidr) ((dpidr) >> 12 & 0xf)
#define DPIDR_VERSION_ADIV6 3

#define CTRL_POWER_ACKS 0xa0000000U
#define POWER_UP_NS (200 * CYC_NS_PER_MS)

/* Word size, privileged data accesses marked as the debugger's, which spares SysTick's COUNTFLAG. */
#define CSW_DEBUGGER_WORD 0xa2000002U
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

#define CPUID 0xe000ed00U
/* The architecture field is C for ARMv6-M and Baseline, F for the rest. */
#define CPUID_IS_M_PROFILE(cpuid) (((cpuid) >> 16 & 0xf) == 0xc || ((cpuid) >> 16 & 0xf) == 0xf)

/* An RP2040's ports answer only when selected; the core's number goes in the top four bits. */
#define TARGETSEL_RP2040 0x01002927U
#define DPIDR_RP2040 0x0bc12477U
#define RP2040_CORES 2

#define ATTEMPTS 6
#define WAKE_NS (2 * CYC_NS_PER_S)

#define LINE_RESET 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff
static const uint8_t jtag_to_swd[] = { LINE_RESET, 0x9e, 0xe7, LINE_RESET, 0x00 };
/* From SWD, then from JTAG; a port that is dormant by then ignores the second. */
static const uint8_t to_dormant[] = { LINE_RESET, 0xbc, 0xe3, 0xff, 0x75, 0x77, 0x77, 0x67 };
/* The selection alert, then four low clocks and the activation code 1A, which straddles two bytes. */
static const uint8_t dormant_to_swd[] = { 0xff, 0x92, 0xf3, 0x09, 0x62, 0x95,       0x2d,
					  0x85, 0x86, 0xe9, 0xaf, 0xdd, 0xe3,       0xa2,
					  0x0e, 0xbc, 0x19, 0xa0, 0xf1, LINE_RESET, 0x00 };

int cyc_adi_fail(uint32_t ack, const struct cyc_access *access, struct cyc_error *err)
{
	char what[40] = "a debug port access";

	if (access)
		snprintf(what, sizeof(what), "%s 0x%08x",
			 access->kind == CYC_ACCESS_WRITE ? "a write to" : "a read of", access->address);
	if (ack == CYC_ACK_WAIT)
		return cyc_fail(err, CYC_BUSY,
				"the target kept answering WAIT to %s; it may be in a deep sleep, or try a "
				"lower --speed",
				what);
	if (ack == CYC_ACK_FAULT)
		return cyc_fail(
			err, CYC_FAULT,
			"the target answered FAULT to %s; that memory may be missing, protected or unclocked",
			what);
	return cyc_fail(err, CYC_NO_TARGET,
			"the target does not answer on SWD; check its power and the SWDIO, SWCLK and ground "
			"wires, or "
			"try a lower --speed");
}

static int read_register(struct cyc_adi *adi, uint32_t request, uint32_t *value, struct cyc_error *err)
{
	struct cyc_transfer transfer = { .request = (uint8_t)(request | CYC_REQUEST_READ) };

	transfer.into = value;
	return adi->wire->transfer(adi, &transfer, 1, err);
}

static int write_register(struct cyc_adi *adi, uint32_t request, uint32_t value, struct cyc_error *err)
{
	const struct cyc_transfer transfer = { .request = (uint8_t)request, .value = value };

	return adi->wire->transfer(adi, &transfer, 1, err);
}

static int wake_from_dormant(struct cyc_adi *adi, uint32_t target_id, struct cyc_error *err)
{
	int status = adi->wire->sequence(adi, to_dormant, 8 * sizeof(to_dormant), err);

	if (!status)
		status = adi->wire->sequence(adi, dormant_to_swd, 8 * sizeof(dormant_to_swd), err);
	if (!status && target_id)
		status = adi->wire->select_target(adi, target_id, err);
	if (!status)
		status = read_register(adi, DP_DPIDR, &adi->dpidr, err);
	/* A port that is alone on its bus may ignore TARGETSEL. */
	if (!status && target_id && adi->dpidr != DPIDR_RP2040)
		status = cyc_adi_fail(CYC_ACK_NONE, NULL, err);
	if (!status)
		adi->target_id = target_id;
	return status;
}

/* Multi-drop ports that were left awake all answer a plain line reset at once, so a port that says it can
 * share a bus (version 2) is asked by name before it is believed. */
static int wake(struct cyc_adi *adi, struct cyc_error *err)
{
	const uint32_t core = adi->link.info.core;

	if (adi->wire->wake)
		return adi->wire->wake(adi, err);
	if (adi->target_id)
		return wake_from_dormant(adi, adi->target_id, err);

	int status = adi->wire->sequence(adi, jtag_to_swd, 8 * sizeof(jtag_to_swd), err);

	if (!status)
		status = read_register(adi, DP_DPIDR, &adi->dpidr, err);
	if (status ? status != CYC_NO_TARGET : DPIDR_VERSION(adi->dpidr) != 2)
		return status;
	if (wake_from_dormant(adi, TARGETSEL_RP2040 | (core < RP2040_CORES ? core << 28 : 0), err))
		return wake_from_dormant(adi, 0, err);
	return core < RP2040_CORES
		       ? 0
		       : cyc_fail(err, CYC_UNSUPPORTED, "an RP2040 has no core %u; use --core 0 or 1", core);
}

static int power_up(struct cyc_adi *adi, struct cyc_error *err)
{
	const uint64_t deadline = cyc_clock_now() + POWER_UP_NS;
	const struct cyc_transfer transfers[] = {
		{ .request = DP_ABORT, .value = ABORT_CLEAR_STICKY },
		{ .request = DP_SELECT, .value = 0 },
		{ .request = DP_CTRL_STAT,
		  .value = CTRL_POWER_REQUESTS | (adi->detect_overruns ? CTRL_ORUNDETECT : 0) },
	};
	int status = adi->wire->transfer(adi, transfers, CYC_COUNT(transfers), err);

	for (uint32_t polls = 0; !status; polls++) {
		uint32_t state;

		status = read_register(adi, DP_CTRL_STAT, &state, err);
		if (!status && (state & CTRL_POWER_ACKS) == CTRL_POWER_ACKS)
			break;
		if (!status && polls > 16 && cyc_clock_now() > deadline)
			return cyc_fail(err, CYC_NO_TARGET,
					"the chip does not power its debug logic; it may be in reset, in "
					"standby or locked");
	}
	return status;
}

static int connect_port(struct cyc_adi *adi, struct cyc_error *err)
{
	int status = 0;

	adi->cache = (struct cyc_adi_cache){ 0 };
	for (uint32_t attempt = 0; attempt < ATTEMPTS; attempt++) {
		status = wake(adi, err);
		if (!status)
			status = power_up(adi, err);
		if (status == CYC_BUSY)
			write_register(adi, DP_ABORT, ABORT_DAPABORT, &(struct cyc_error){ 0 });
		if (!cyc_link_may_recover(status) || (status == CYC_NO_TARGET && attempt))
			break;
	}
	return status;
}

void cyc_adi_recover(struct cyc_adi *adi, int status)
{
	const uint32_t abort = ABORT_CLEAR_STICKY | (status == CYC_BUSY ? ABORT_DAPABORT : 0);
	struct cyc_error ignored;

	adi->cache = (struct cyc_adi_cache){ 0 };
	/* If this fails, so does the next batch, and that one is reported. */
	if (status == CYC_NO_TARGET)
		connect_port(adi, &ignored);
	else if (status != CYC_NO_PROBE)
		write_register(adi, DP_ABORT, abort, &ignored);
}

int cyc_adi_reattach(struct cyc_adi *adi, struct cyc_error *err)
{
	return connect_port(adi, err);
}

struct port {
	uint32_t select;
	uint32_t idr;
	uint32_t csw;
	bool disabled; /* a memory port that the chip has closed */
	bool has_core;
};

static int examine_once(struct cyc_adi *adi, struct port *port, struct cyc_error *err)
{
	uint32_t found = 0;
	uint32_t cpuid = 0;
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
	status = read_register(adi, CYC_REQUEST_AP | AP_CSW, &found, err);
	port->disabled = !status && !(found & CSW_DEVICE_EN);
	if (status || port->disabled)
		return status;
	/* Cacheable, so that variables are read as a Cortex-M7 sees them. */
	port->csw = CSW_DEBUGGER_WORD | CSW_CACHEABLE;
	if (type != IDR_TYPE_AHB3 && !(found & CSW_SECURE_EN))
		port->csw |= CSW_NON_SECURE;

	const struct cyc_transfer look[] = {
		{ .request = CYC_REQUEST_AP | AP_CSW, .value = port->csw },
		{ .request = CYC_REQUEST_AP | AP_TAR, .value = CPUID },
		{ .request = CYC_REQUEST_AP | CYC_REQUEST_READ | AP_DRW, .into = &cpuid },
	};

	status = adi->wire->transfer(adi, look, CYC_COUNT(look), err);
	/* Some chips read as 0 while they sleep. */
	for (const uint64_t deadline = cyc_clock_now() + WAKE_NS;
	     !status && !cpuid && cyc_clock_now() < deadline;)
		status = read_register(adi, CYC_REQUEST_AP | AP_DRW, &cpuid, err);
	port->has_core = !status && CPUID_IS_M_PROFILE(cpuid);
	return status;
}

/* A port that keeps answering FAULT has no core, which is no failure. */
static int examine(struct cyc_adi *adi, uint32_t ap, struct port *port, struct cyc_error *err)
{
	const bool adiv6 = DPIDR_VERSION(adi->dpidr) == DPIDR_VERSION_ADIV6;
	const uint64_t deadline = cyc_clock_now() + WAKE_NS;
	int status = 0;

	/* A sleeping chip answers WAIT until it wakes. */
	for (uint32_t attempt = 0; attempt < ATTEMPTS || (status == CYC_BUSY && cyc_clock_now() < deadline);
	     attempt++) {
		*port = (struct port){ .select = adiv6 ? ap + ADIV6_AP_REGISTERS : ap << 24 };
		status = examine_once(adi, port, err);
		if (!cyc_link_may_recover(status))
			break;
		cyc_adi_recover(adi, status);
	}
	return status == CYC_FAULT ? 0 : status;
}

static int refuse_ports(const struct cyc_probe_options *options, uint32_t cores, bool locked,
			struct cyc_error *err)
{
	if (cores)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the chip has no core %u; the last one that answers is --core %u",
				options->core, cores - 1);
	if (locked)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the chip is locked against debugging; only its vendor's mass erase unlocks "
				"it, which "
				"cyccnt never does, so flash a build without the protection");
	if (options->has_ap)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"no Cortex-M answers behind access port %u; leave out --ap to search for one",
				options->ap);
	return cyc_fail(err, CYC_UNSUPPORTED,
			"no Cortex-M answers behind the first %d access ports; name its port with --ap",
			SCANNED_APS);
}

static int find_core(struct cyc_adi *adi, const struct cyc_probe_options *options, struct cyc_error *err)
{
	const bool adiv6 = DPIDR_VERSION(adi->dpidr) == DPIDR_VERSION_ADIV6;
	const uint32_t wanted = adi->target_id || options->has_ap ? 0 : options->core;
	uint32_t cores = 0;
	bool locked = false;

	if (options->has_ap && (adiv6 ? options->ap % 0x1000 != 0 : options->ap > UINT8_MAX))
		return cyc_fail(err, CYC_INVALID, "on this chip --ap takes %s",
				adiv6 ? "an address such as 0x2000" : "a number from 0 to 255");
	for (uint32_t i = 0; i < (options->has_ap ? 1 : SCANNED_APS); i++) {
		const uint32_t scanned = adiv6 ? (i + 1) * ADIV6_AP_STRIDE : i;
		const uint32_t ap = options->has_ap ? options->ap : scanned;
		struct port port;
		const int status = examine(adi, ap, &port, err);

		if (status)
			return status;
		locked |= port.disabled || port.idr == IDR_NORDIC_CTRL_AP;
		if (port.has_core && cores++ == wanted) {
			adi->ap_select = port.select;
			adi->csw = port.csw;
			snprintf(adi->link.info.port, sizeof(adi->link.info.port),
				 adiv6 ? "AP 0x%x" : "AP %u", ap);
			return 0;
		}
	}
	return refuse_ports(options, cores, locked, err);
}

int cyc_adi_attach(struct cyc_adi *adi, const struct cyc_probe_options *options, struct cyc_error *err)
{
	int status = connect_port(adi, err);

	if (!status)
		status = find_core(adi, options, err);
	adi->cache = (struct cyc_adi_cache){ 0 };
	return status;
}
