/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Wakes and powers a debug port, and recovers it after a failure. */
#include "probe/adi/adi.h"

#include "base/array.h"
#include "base/clock.h"

#include <stdio.h>

#define CTRL_POWER_ACKS 0xa0000000U
#define CTRL_DEBUG_REQUEST 0x10000000U
#define CTRL_SYSTEM_ACK 0x80000000U
#define POWER_DOWN_READS 16
#define POWER_UP_NS (200 * CYC_NS_PER_MS)

/* An RP2040's ports answer only when selected; the core's number goes in the top four bits. */
#define TARGETSEL_RP2040 0x01002927U
#define DPIDR_RP2040 0x0bc12477U
#define RP2040_CORES 2

#define ATTEMPTS 6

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

int cyc_adi_read(struct cyc_adi *adi, uint32_t request, uint32_t *value, struct cyc_error *err)
{
	struct cyc_transfer transfer = { .request = (uint8_t)(request | CYC_REQUEST_READ) };

	transfer.into = value;
	return adi->wire->transfer(adi, &transfer, 1, err);
}

int cyc_adi_write(struct cyc_adi *adi, uint32_t request, uint32_t value, struct cyc_error *err)
{
	const struct cyc_transfer transfer = { .request = (uint8_t)request, .value = value };

	return adi->wire->transfer(adi, &transfer, 1, err);
}

int cyc_adi_read_port(struct cyc_adi *adi, uint32_t select, uint32_t offset, uint32_t *value,
		      struct cyc_error *err)
{
	struct cyc_transfer transfers[] = {
		{ .request = DP_SELECT, .value = select + (offset & ~0xfU) },
		{ .request = (uint8_t)(CYC_REQUEST_AP | CYC_REQUEST_READ | (offset & CYC_REQUEST_ADDRESS)) },
	};

	transfers[1].into = value;

	const int status = adi->wire->transfer(adi, transfers, CYC_COUNT(transfers), err);

	if (cyc_link_may_recover(status))
		cyc_adi_recover(adi, status);
	return status;
}

static int wake_from_dormant(struct cyc_adi *adi, uint32_t target_id, struct cyc_error *err)
{
	int status = adi->wire->sequence(adi, to_dormant, 8 * sizeof(to_dormant), err);

	if (!status)
		status = adi->wire->sequence(adi, dormant_to_swd, 8 * sizeof(dormant_to_swd), err);
	if (!status && target_id)
		status = adi->wire->select_target(adi, target_id, err);
	if (!status)
		status = cyc_adi_read(adi, DP_DPIDR, &adi->dpidr, err);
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
		status = cyc_adi_read(adi, DP_DPIDR, &adi->dpidr, err);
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

		status = cyc_adi_read(adi, DP_CTRL_STAT, &state, err);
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
			cyc_adi_write(adi, DP_ABORT, ABORT_DAPABORT, &(struct cyc_error){ 0 });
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
		cyc_adi_write(adi, DP_ABORT, abort, &ignored);
}

int cyc_adi_reattach(struct cyc_adi *adi, struct cyc_error *err)
{
	return connect_port(adi, err);
}

void cyc_adi_power_down(struct cyc_adi *adi)
{
	const struct cyc_transfer release_system[] = {
		{ .request = DP_SELECT, .value = 0 },
		{ .request = DP_CTRL_STAT,
		  .value = CTRL_DEBUG_REQUEST | (adi->detect_overruns ? CTRL_ORUNDETECT : 0) },
	};
	struct cyc_error ignored;
	uint32_t state = CTRL_SYSTEM_ACK;
	int status = adi->wire->transfer(adi, release_system, CYC_COUNT(release_system), &ignored);

	/* The system's power must not be asked for without the debug logic's, so it goes first. */
	for (uint32_t i = 0; i < POWER_DOWN_READS && !status && state & CTRL_SYSTEM_ACK; i++)
		status = cyc_adi_read(adi, DP_CTRL_STAT, &state, &ignored);
	if (!status)
		cyc_adi_write(adi, DP_CTRL_STAT, 0, &ignored);
}
