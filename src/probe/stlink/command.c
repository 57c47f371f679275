/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An ST-Link's commands and answers. An answer names no command, so only its length shows that it is ours. */
#include "probe/stlink/link.h"

#include "base/clock.h"

#define DRAIN_TIMEOUT_MS 20
#define MAX_STALE_ANSWERS 16

enum status {
	OLD_FAULT = 0x01,
	NO_DEVICE = 0x05,
	NO_IDCODE = 0x09,
	NO_POWER_UP = 0x0b,
	WRITE_ERROR = 0x0c,
	VERIFY_ERROR = 0x0d,
	AP_WAIT = 0x10,
	AP_FAULT,
	AP_SILENT,
	AP_PARITY,
	DP_WAIT,
	DP_FAULT,
	DP_SILENT,
	DP_PARITY,
	WRITE_PARITY,
	STICKY_ERROR,
	STICKY_OVERRUN,
	BAD_PORT = 0x1d,
	FAULT = 0x81,
};

bool cyc_stlink_has(const struct cyc_stlink *stlink, enum cyc_stlink_feature feature)
{
	/* The first J version that has it, on a V2 and on a V3. A V3PWR, whose major version is 4, has all.
	 */
	static const uint8_t since[][2] = {
		[CYC_STLINK_HAS_SWO] = { 13, 0 },     [CYC_STLINK_HAS_LONG_STATUS] = { 15, 0 },
		[CYC_STLINK_HAS_CLOCK] = { 22, 0 },   [CYC_STLINK_HAS_REGISTERS] = { 24, 0 },
		[CYC_STLINK_OPENS_PORTS] = { 28, 0 }, [CYC_STLINK_HAS_LISTS] = { 32, 2 },
	};

	if (feature == CYC_STLINK_HAS_LISTS && stlink->lists_lose_csw)
		return false;
	return stlink->major > 3 || stlink->firmware >= since[feature][stlink->major == 3];
}

int cyc_stlink_fail_garbled(struct cyc_stlink *stlink, const char *what, struct cyc_error *err)
{
	stlink->out_of_step = true;
	return cyc_fail(
		err, CYC_GARBLED,
		"the probe's answers are garbled (%s); try another USB cable or port, or update its firmware",
		what);
}

int cyc_stlink_drain(struct cyc_stlink *stlink, bool trace, struct cyc_error *err)
{
	uint8_t bytes[CYC_STLINK_MAX_TRACE];
	struct cyc_stlink_exchange exchange = { .answer = bytes,
						.answer_size = sizeof(bytes),
						.is_trace = trace,
						.timeout_ms = DRAIN_TIMEOUT_MS };

	for (uint32_t i = 0; i < MAX_STALE_ANSWERS; i++) {
		const int status = stlink->pipe->ops->exchange(stlink->pipe, &exchange, err);

		if (status != CYC_GARBLED && (status || (exchange.timed_out && !exchange.received)))
			return status;
	}
	return cyc_stlink_fail_garbled(stlink, "they come unasked", err);
}

int cyc_stlink_exchange(struct cyc_stlink *stlink, struct cyc_stlink_exchange *exchange,
			struct cyc_error *err)
{
	int status = stlink->out_of_step ? cyc_stlink_drain(stlink, false, err) : 0;

	if (status)
		return status;
	stlink->out_of_step = false;
	status = stlink->pipe->ops->exchange(stlink->pipe, exchange, err);
	if (status)
		return status == CYC_GARBLED ? cyc_stlink_fail_garbled(stlink, "one is too long", err)
					     : status;
	if (exchange->timed_out)
		return cyc_fail(err, CYC_NO_PROBE, "the probe has stopped answering; plug it in again");
	if (exchange->received != exchange->answer_size)
		return cyc_stlink_fail_garbled(stlink, "one is too short", err);
	return 0;
}

int cyc_stlink_send(struct cyc_stlink *stlink, const uint8_t *command, uint8_t *answer, size_t size,
		    struct cyc_error *err)
{
	struct cyc_stlink_exchange exchange = { .messages = { { command, CYC_STLINK_COMMAND_BYTES } },
						.answer_size = size,
						.timeout_ms = CYC_STLINK_TIMEOUT_MS };
	const uint64_t sent_ns = cyc_clock_now();

	exchange.answer = answer;

	const int status = cyc_stlink_exchange(stlink, &exchange, err);

	if (!status && size)
		stlink->round_trip_ns = CYC_MIN(stlink->round_trip_ns, cyc_clock_now() - sent_ns);
	return status;
}

int cyc_stlink_ask(struct cyc_stlink *stlink, const uint8_t *command, uint8_t *answer, size_t size,
		   struct cyc_error *err)
{
	int status = CYC_GARBLED;

	for (uint32_t attempt = 0; attempt < CYC_STLINK_ATTEMPTS && status == CYC_GARBLED; attempt++)
		status = cyc_stlink_send(stlink, command, answer, size, err);
	return status;
}

int cyc_stlink_check(uint32_t code, const struct cyc_access *access, struct cyc_error *err)
{
	switch (code) {
	case CYC_STLINK_OK:
	case VERIFY_ERROR: /* a register need not read as it was written */
		return 0;
	case AP_WAIT:
	case DP_WAIT:
		return cyc_adi_fail(CYC_ACK_WAIT, access, err);
	case AP_FAULT:
	case DP_FAULT:
	case STICKY_ERROR:
	case STICKY_OVERRUN:
	case WRITE_ERROR:
	case OLD_FAULT:
	case FAULT:
		return cyc_adi_fail(CYC_ACK_FAULT, access, err);
	case AP_SILENT:
	case DP_SILENT:
	case NO_DEVICE:
	case NO_IDCODE:
		return cyc_adi_fail(CYC_ACK_NONE, access, err);
	case NO_POWER_UP:
		return cyc_fail(err, CYC_NO_TARGET,
				"the chip does not power its debug logic; it may be in reset, in standby or "
				"locked, or the wires may need a lower --speed");
	case AP_PARITY:
	case DP_PARITY:
	case WRITE_PARITY:
		return cyc_fail(
			err, CYC_GARBLED,
			"data from the target has a parity error; shorten the wires or lower --speed");
	case BAD_PORT:
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"the ST-Link refuses this access port; newer ones may refuse chips that are not "
			"ST's, so try another kind of probe");
	default:
		return cyc_fail(err, CYC_GARBLED,
				"the ST-Link reports error 0x%02x; plug it in again, or " CYC_STLINK_UPDATE,
				code);
	}
}
