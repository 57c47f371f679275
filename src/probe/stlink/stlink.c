/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ST-Link back end: setting a probe up, in whatever state the last program left it. */
#include "probe/stlink/link.h"

#include "base/bytes.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

enum command {
	GET_VERSION = 0xf1,
	DFU = 0xf3,
	SWIM = 0xf4,
	GET_MODE = 0xf5,
	GET_VOLTAGE = 0xf7,
	GET_LONG_VERSION = 0xfb,
};

enum debug_command {
	SET_DIVISOR = 0x43,
	SET_FREQUENCY = 0x61,
	GET_FREQUENCIES = 0x62,
	SET_PRESCALER = 0x63,
};

enum mode {
	MODE_DFU,
	MODE_IDLE,
	MODE_DEBUG,
	MODE_SWIM,
};

#define LEAVE_DFU 0x07
#define LEAVE_SWIM 0x01
#define VENDOR_ST 0x0483
#define PRODUCT_V2 0x3748
#define FIRST_ANSWER_MS 1000

#define V2_DEFAULT_HZ 1800000
#define MAX_FREQUENCIES 10U
/* Wire time, so that a job's step stays short. */
#define STREAM_BATCH_MS 20
#define MIN_STREAM_READS 15U
#define REFERENCE_VOLTS 2.4
#define LEAST_TARGET_VOLTS 1.0

#define CPUID 0xe000ed00U
/* The Cortex-M7, M52, M55 and M85. */
#define CPUID_PART(cpuid) ((cpuid) >> 4 & 0xfff)
#define PART_HAS_CACHE(part) ((part) == 0xc27 || ((part) >= 0xd22 && (part) <= 0xd24))

static int take_version(struct cyc_stlink *stlink, const uint8_t *answer, struct cyc_error *err)
{
	static const uint8_t get_long_version[CYC_STLINK_COMMAND_BYTES] = { GET_LONG_VERSION };
	const uint32_t version = (uint32_t)answer[0] << 8 | answer[1];
	const uint32_t last = version & 0x3f;
	uint8_t long_version[12];

	stlink->major = (uint8_t)(version >> 12);
	stlink->firmware = version >> 6 & 0x3f;
	if (cyc_get_le16(answer + 2) != VENDOR_ST || stlink->major < 2)
		return cyc_stlink_fail_garbled(stlink, "it cannot describe itself", err);
	if (stlink->major > 2) {
		const int status =
			cyc_stlink_ask(stlink, get_long_version, long_version, sizeof(long_version), err);

		if (status)
			return status;
		stlink->firmware = long_version[2];
	}

	/* On a V2-1 for the STM8, the two fields are the versions of its drive and of SWIM. */
	const bool is_for_stm8 =
		stlink->major == 2 && cyc_get_le16(answer + 4) != PRODUCT_V2 &&
		(stlink->firmware <= 22 ? last == 7 : stlink->firmware >= 25 && last >= 7 && last <= 12);

	if (!stlink->firmware || is_for_stm8)
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"this ST-Link's firmware is for the STM8, and has no SWD; use one for the STM32");
	return 0;
}

static int read_version(struct cyc_stlink *stlink, struct cyc_error *err)
{
	static const uint8_t get_version[CYC_STLINK_COMMAND_BYTES] = { GET_VERSION };
	uint8_t answer[6];
	struct cyc_stlink_exchange exchange = { .messages = { { get_version, sizeof(get_version) } },
						.answer = answer,
						.answer_size = sizeof(answer),
						.timeout_ms = FIRST_ANSWER_MS };
	int status = CYC_GARBLED;

	/* A killed program's last answer may still be in the probe. */
	stlink->out_of_step = true;
	for (uint32_t attempt = 0; attempt < CYC_STLINK_ATTEMPTS && status == CYC_GARBLED; attempt++) {
		status = cyc_stlink_exchange(stlink, &exchange, err);
		if (!status)
			status = take_version(stlink, answer, err);
	}
	return status;
}

/* A probe that was left waiting for a payload takes our commands as that, until it is reset. */
static int introduce(struct cyc_stlink *stlink, struct cyc_error *err)
{
	int status = read_version(stlink, err);

	if (status != CYC_NO_PROBE && status != CYC_GARBLED)
		return status;
	status = stlink->pipe->ops->reset(stlink->pipe, err);
	return status ? status : read_version(stlink, err);
}

static int leave_mode(struct cyc_stlink *stlink, struct cyc_error *err)
{
	static const uint8_t get_mode[CYC_STLINK_COMMAND_BYTES] = { GET_MODE };
	static const uint8_t leave_dfu[CYC_STLINK_COMMAND_BYTES] = { DFU, LEAVE_DFU };
	static const uint8_t leave_swim[CYC_STLINK_COMMAND_BYTES] = { SWIM, LEAVE_SWIM };
	uint8_t mode[2];
	int status = cyc_stlink_ask(stlink, get_mode, mode, sizeof(mode), err);

	if (status)
		return status;
	if (mode[0] == MODE_DFU || mode[0] == MODE_SWIM)
		return cyc_stlink_ask(stlink, mode[0] == MODE_DFU ? leave_dfu : leave_swim, NULL, 0, err);
	stlink->in_debug_mode = mode[0] == MODE_DEBUG;
	if (stlink->in_debug_mode && cyc_stlink_has(stlink, CYC_STLINK_HAS_SWO))
		status = cyc_stlink_swo_pause(stlink, err);
	if (!status)
		cyc_stlink_leave_debug(stlink);
	return status;
}

/* Another program may have slowed a V3's own clock, and with it SWD and SWO. Its first firmware cannot, and
 * what that answers does not matter. */
static int use_full_clock(struct cyc_stlink *stlink, struct cyc_error *err)
{
	static const uint8_t undivided[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, SET_PRESCALER, 1 };
	uint8_t answer[8];
	const int status =
		stlink->major == 2 ? 0 : cyc_stlink_send(stlink, undivided, answer, sizeof(answer), err);

	return status == CYC_GARBLED ? 0 : status;
}

static int set_v2_clock(struct cyc_stlink *stlink, uint32_t *hz, struct cyc_error *err)
{
	static const struct {
		uint16_t khz, divisor;
	} clocks[] = { { 4000, 0 }, { 1800, 1 }, { 1200, 2 }, { 950, 3 }, { 480, 7 },
		       { 240, 15 }, { 125, 31 }, { 100, 40 }, { 50, 79 } };
	uint8_t command[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, SET_DIVISOR };
	uint8_t answer[2];
	size_t i = 0;

	while (i + 1 < CYC_COUNT(clocks) && clocks[i].khz * 1000U > *hz)
		i++;
	*hz = clocks[i].khz * 1000U;
	stlink->adi.link.info.speed_is_highest = i == 0;
	cyc_put_le16(command + 2, clocks[i].divisor);

	const int status = cyc_stlink_ask(stlink, command, answer, sizeof(answer), err);

	return status ? status : cyc_stlink_check(answer[0], NULL, err);
}

static int set_v3_clock(struct cyc_stlink *stlink, uint32_t *hz, struct cyc_error *err)
{
	static const uint8_t get_frequencies[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG,
									   GET_FREQUENCIES };
	uint8_t command[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, SET_FREQUENCY };
	uint8_t answer[12 + 4 * MAX_FREQUENCIES];
	uint32_t khz = 0;
	int status = cyc_stlink_ask(stlink, get_frequencies, answer, sizeof(answer), err);

	if (status)
		return status;
	stlink->adi.link.info.speed_is_highest = true;
	for (size_t i = 0; i < CYC_MIN(answer[8], MAX_FREQUENCIES); i++) {
		const uint32_t offered = cyc_get_le32(answer + 12 + 4 * i);

		khz = offered <= *hz / 1000 ? CYC_MAX(khz, offered) : khz;
		stlink->adi.link.info.speed_is_highest &= offered <= *hz / 1000;
	}
	if (!khz)
		return cyc_fail(err, CYC_UNSUPPORTED, "the probe cannot run at that --speed");
	*hz = khz * 1000;
	cyc_put_le32(command + 4, khz);
	status = cyc_stlink_ask(stlink, command, answer, 8, err);
	return status ? status : cyc_stlink_check(answer[0], NULL, err);
}

static int stlink_set_speed(struct cyc_link *link, uint32_t hz, struct cyc_error *err)
{
	struct cyc_stlink *stlink = (struct cyc_stlink *)link;
	int status = 0;

	link->info.speed_is_highest = !cyc_stlink_has(stlink, CYC_STLINK_HAS_CLOCK);
	if (link->info.speed_is_highest)
		hz = V2_DEFAULT_HZ;
	else
		status = stlink->major == 2 ? set_v2_clock(stlink, &hz, err) : set_v3_clock(stlink, &hz, err);
	if (status)
		return status;

	const size_t reads = cyc_stlink_has(stlink, CYC_STLINK_HAS_LISTS)
				     ? hz / 1000 * STREAM_BATCH_MS / CYC_SWD_TRANSFER_CLOCKS
				     : 0;

	link->info.speed_hz = hz;
	link->info.reads_per_packet = CYC_MIN(CYC_MAX(reads, MIN_STREAM_READS), CYC_STLINK_MAX_WORDS);
	return 0;
}

/* Says what the probe's voltmeter knows of a target that does not answer. Many clones measure their own
 * supply. */
static int explain(struct cyc_stlink *stlink, int status, struct cyc_error *err)
{
	static const uint8_t get_voltage[CYC_STLINK_COMMAND_BYTES] = { GET_VOLTAGE };
	struct cyc_error ignored;
	uint8_t answer[8];

	if (status != CYC_NO_TARGET || !cyc_stlink_has(stlink, CYC_STLINK_HAS_SWO) ||
	    cyc_stlink_ask(stlink, get_voltage, answer, sizeof(answer), &ignored) || !cyc_get_le32(answer))
		return status;

	const double volts = REFERENCE_VOLTS * cyc_get_le32(answer + 4) / cyc_get_le32(answer);

	if (volts < LEAST_TARGET_VOLTS)
		return cyc_fail(
			err, CYC_NO_TARGET,
			"the target has no power: the ST-Link measures %.2f V; turn it on, and check the "
			"VDD and ground wires",
			volts);
	cyc_error_append(err, " (the ST-Link measures %.2f V; it cannot reach an RP2040 or RP2350)", volts);
	return status;
}

static int stlink_reconnect(struct cyc_link *link, struct cyc_error *err)
{
	struct cyc_stlink *stlink = (struct cyc_stlink *)link;

	return explain(stlink,
		       cyc_stlink_has(stlink, CYC_STLINK_HAS_REGISTERS)
			       ? cyc_adi_reattach(&stlink->adi, err)
			       : cyc_stlink_wire.wake(&stlink->adi, err),
		       err);
}

static int learn_cache(struct cyc_stlink *stlink, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	const uint32_t *cpuid = cyc_batch_read(&batch, CPUID);
	int status = CYC_GARBLED;

	for (uint32_t attempt = 0; attempt < CYC_STLINK_ATTEMPTS && cyc_link_may_recover(status); attempt++)
		status = cyc_link_run(&stlink->adi.link, &batch, err);
	/* Some chips read as 0 while they sleep. */
	stlink->has_cache = !*cpuid || PART_HAS_CACHE(CPUID_PART(*cpuid));
	return status;
}

/* Such firmware uses the first access port, and cannot read through a data cache. */
static int attach_without_registers(struct cyc_stlink *stlink, const struct cyc_probe_options *options,
				    struct cyc_error *err)
{
	int status = cyc_stlink_wire.wake(&stlink->adi, err);

	if (!status)
		status = learn_cache(stlink, err);
	if (status == CYC_FAULT || (!status && (options->ap || options->core || stlink->has_cache)))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"this ST-Link (V2J%u) is too old for this core; " CYC_STLINK_UPDATE,
				stlink->firmware);
	cyc_text_copy(stlink->adi.link.info.port, sizeof(stlink->adi.link.info.port), "AP 0");
	return status;
}

static int attach_with_lists(struct cyc_stlink *stlink, const struct cyc_probe_options *options,
			     struct cyc_error *err)
{
	struct cyc_link *link = &stlink->adi.link;
	const int status = cyc_adi_attach(&stlink->adi, options, err);

	if (!status)
		cyc_stlink_check_lists(stlink);
	link->info.has_lists = !stlink->lists_lose_csw;
	link->info.distrusts_lists = stlink->lists_lose_csw;
	if (!stlink->lists_lose_csw)
		return status;
	link->info.is_indirect = true;
	link->info.reads_per_packet = MIN_STREAM_READS;
	cyc_text_copy(link->info.advice, sizeof(link->info.advice),
		      "this ST-Link's lists of accesses would go around a data cache, so cyccnt makes each "
		      "access alone, which is slow; " CYC_STLINK_UPDATE);
	return learn_cache(stlink, err);
}

static int attach(struct cyc_stlink *stlink, const struct cyc_probe_options *options, struct cyc_error *err)
{
	struct cyc_link_info *info = &stlink->adi.link.info;

	if (cyc_stlink_has(stlink, CYC_STLINK_HAS_LISTS))
		return attach_with_lists(stlink, options, err);
	info->is_indirect = true;
	snprintf(info->advice, sizeof(info->advice),
		 "this ST-Link (V%uJ%u) needs a USB round trip for each access, so sampling is slow and "
		 "halts are "
		 "long; " CYC_STLINK_UPDATE,
		 stlink->major, stlink->firmware);
	if (!cyc_stlink_has(stlink, CYC_STLINK_HAS_REGISTERS))
		return attach_without_registers(stlink, options, err);

	const int status = cyc_adi_attach(&stlink->adi, options, err);

	return status ? status : learn_cache(stlink, err);
}

static void stlink_get_version(struct cyc_link *link, char *text, size_t size)
{
	const struct cyc_stlink *stlink = (struct cyc_stlink *)link;

	snprintf(text, size, "V%uJ%u", stlink->major, stlink->firmware);
}

static void stlink_close(struct cyc_link *link)
{
	struct cyc_stlink *stlink = (struct cyc_stlink *)link;

	if (link->failure.status != CYC_NO_PROBE) {
		cyc_stlink_swo_stop(link);
		if (cyc_stlink_has(stlink, CYC_STLINK_HAS_REGISTERS))
			cyc_adi_detach(&stlink->adi);
		cyc_stlink_leave_debug(stlink);
	}
	stlink->pipe->ops->close(stlink->pipe);
	free(stlink);
}

int cyc_stlink_open(struct cyc_stlink_pipe *pipe, const struct cyc_probe *probe,
		    const struct cyc_probe_options *options, struct cyc_link **link, struct cyc_error *err)
{
	static const struct cyc_link_ops ops = {
		.submit = cyc_stlink_submit,
		.reconnect = stlink_reconnect,
		.close = stlink_close,
		.get_version = stlink_get_version,
		.set_speed = stlink_set_speed,
		.swo_start = cyc_stlink_swo_start,
		.swo_read = cyc_stlink_swo_read,
		.swo_stop = cyc_stlink_swo_stop,
	};
	struct cyc_stlink *stlink = calloc(1, sizeof(*stlink));

	if (!stlink) {
		pipe->ops->close(pipe);
		return cyc_fail_memory(err);
	}

	struct cyc_link *opened = &stlink->adi.link;

	opened->ops = &ops;
	opened->info.depth = 1;
	stlink->adi.wire = &cyc_stlink_wire;
	stlink->pipe = pipe;
	stlink->round_trip_ns = UINT64_MAX;
	stlink->max_words = CYC_STLINK_MAX_WORDS;
	cyc_probe_describe(probe, options, &opened->info);

	int status = introduce(stlink, err);

	if (!status)
		status = leave_mode(stlink, err);
	if (!status)
		status = use_full_clock(stlink, err);
	if (!status)
		status = stlink_set_speed(opened, opened->info.speed_hz, err);
	if (!status)
		status = explain(stlink, attach(stlink, options, err), err);
	if (status) {
		opened->failure = *err;
		stlink_close(opened);
		return status;
	}
	*link = opened;
	return 0;
}
