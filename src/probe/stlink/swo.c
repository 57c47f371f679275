/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SWO through an ST-Link, which tells neither the rate that it has taken nor that its buffer has overrun. */
#include "probe/stlink/link.h"

#include "base/bytes.h"

#include <string.h>

enum command {
	START_TRACE = 0x40,
	STOP_TRACE = 0x41,
	COUNT_TRACE = 0x42,
};

#define V2_BUFFER 4096U
#define V2_UART_HZ 72000000U
#define V2_MIN_DIVIDER 36U /* 2 Mbaud, the most that ST promises */
#define V3_UART_HZ 384000000U
#define V3_MIN_DIVIDER 24U   /* 16 Mbaud */
#define V3_EVEN_DIVIDERS 32U /* from here on */

static uint16_t buffer_size(const struct cyc_stlink *stlink)
{
	return stlink->major == 2 ? V2_BUFFER : CYC_STLINK_MAX_TRACE;
}

/* The probe is asked for a rate that it can make exactly, so it does not matter how it rounds. */
static uint32_t nearest_baud(const struct cyc_stlink *stlink, uint32_t baud)
{
	const uint32_t hz = stlink->major == 2 ? V2_UART_HZ : V3_UART_HZ;
	const uint32_t divider = (hz + baud / 2) / baud;

	if (stlink->major == 2)
		return hz / CYC_MAX(divider, V2_MIN_DIVIDER);
	if (divider < V3_EVEN_DIVIDERS)
		return hz / CYC_MAX(divider, V3_MIN_DIVIDER);
	return hz / 2 / ((hz / 2 + baud / 2) / baud);
}

int cyc_stlink_swo_pause(struct cyc_stlink *stlink, struct cyc_error *err)
{
	static const uint8_t stop[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, STOP_TRACE };
	uint8_t answer[2];

	stlink->trace_lost = true;
	stlink->trace_at = stlink->trace_size = 0;
	return cyc_stlink_ask(stlink, stop, answer, sizeof(answer), err);
}

int cyc_stlink_swo_resume(struct cyc_stlink *stlink, struct cyc_error *err)
{
	uint8_t start[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, START_TRACE };
	uint8_t answer[2];
	/* Bytes that were counted and not read are still at the endpoint, also those of a killed program. */
	int status = stlink->trace_is_empty ? 0 : cyc_stlink_drain(stlink, true, err);

	cyc_put_le16(start + 2, buffer_size(stlink));
	cyc_put_le32(start + 4, stlink->trace_baud);
	stlink->trace_is_empty = !status;
	if (!status)
		status = cyc_stlink_send(stlink, start, answer, sizeof(answer), err);
	if (!status && answer[0] != CYC_STLINK_OK)
		return cyc_fail(err, CYC_UNSUPPORTED,
				"the ST-Link refuses to capture SWO at %u baud (error 0x%02x)",
				stlink->trace_baud, answer[0]);
	return status;
}

int cyc_stlink_swo_start(struct cyc_link *link, uint32_t baud, uint32_t trace_hz, uint32_t *actual_baud,
			 struct cyc_error *err)
{
	struct cyc_stlink *stlink = (struct cyc_stlink *)link;
	int status = CYC_GARBLED;

	(void)trace_hz;
	if (!cyc_stlink_has(stlink, CYC_STLINK_HAS_SWO))
		return cyc_fail(err, CYC_UNSUPPORTED,
				"this ST-Link (V2J%u) cannot capture SWO; " CYC_STLINK_UPDATE,
				stlink->firmware);
	*actual_baud = stlink->trace_baud = nearest_baud(stlink, baud);
	for (uint32_t attempt = 0; attempt < CYC_STLINK_ATTEMPTS && status == CYC_GARBLED; attempt++) {
		status = cyc_stlink_swo_pause(stlink, err);
		if (!status)
			status = cyc_stlink_swo_resume(stlink, err);
	}
	stlink->trace_lost = false;
	return status;
}

/* All that has been counted must be read before the next command. */
static int fetch(struct cyc_stlink *stlink, struct cyc_error *err)
{
	static const uint8_t count[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, COUNT_TRACE };
	struct cyc_stlink_exchange exchange = { .answer = stlink->trace,
						.is_trace = true,
						.timeout_ms = CYC_STLINK_TIMEOUT_MS };
	uint8_t answer[2];
	int status = cyc_stlink_send(stlink, count, answer, sizeof(answer), err);

	exchange.answer_size = status ? 0 : cyc_get_le16(answer);
	if (exchange.answer_size > buffer_size(stlink))
		status = cyc_stlink_fail_garbled(stlink, "it counts more SWO bytes than it can hold", err);
	if (!status && exchange.answer_size)
		status = cyc_stlink_exchange(stlink, &exchange, err);
	stlink->trace_at = 0;
	stlink->trace_size = status ? 0 : exchange.answer_size;
	/* The buffer is used as two halves. Once one of them is full, the other may have been overwritten. */
	stlink->trace_lost |= status || stlink->trace_size >= buffer_size(stlink) / 2U;
	if (status == CYC_GARBLED)
		stlink->trace_is_empty = !cyc_stlink_drain(stlink, true, &(struct cyc_error){ 0 });
	return status;
}

int cyc_stlink_swo_read(struct cyc_link *link, uint8_t *bytes, size_t capacity, size_t *size, bool *lost,
			struct cyc_error *err)
{
	struct cyc_stlink *stlink = (struct cyc_stlink *)link;
	const int status = stlink->trace_at == stlink->trace_size ? fetch(stlink, err) : 0;

	if (status)
		return status;
	*size = CYC_MIN(stlink->trace_size - stlink->trace_at, capacity);
	memcpy(bytes, stlink->trace + stlink->trace_at, *size);
	stlink->trace_at += *size;
	*lost = stlink->trace_lost;
	stlink->trace_lost = false;
	return 0;
}

void cyc_stlink_swo_stop(struct cyc_link *link)
{
	struct cyc_stlink *stlink = (struct cyc_stlink *)link;
	struct cyc_error ignored;

	if (stlink->trace_baud && link->failure.status != CYC_NO_PROBE)
		cyc_stlink_swo_pause(stlink, &ignored);
	stlink->trace_baud = 0;
}
