/* SPDX-License-Identifier: GPL-2.0-or-later */
/* SWD packets as bits (ADIv5, chapter B4). */
#include "probe/swd/swd.h"

#include "base/array.h"

#define REQUEST_CLOCKS 8
#define REQUEST_START_AND_PARK 0x81U
#define REQUEST_FIELDS 0x0fU
#define ACK_CLOCKS 3
#define ACK_AND_TURNAROUNDS (ACK_CLOCKS + 2)
#define DATA_AND_PARITY 33
#define LONGEST_FIELD 56

/* It clears the rest of the last byte, so the buffers need no clearing. */
static void put_field(uint8_t *bytes, size_t at, uint64_t field, size_t count)
{
	const size_t offset = at % 8;
	uint64_t rest = field << offset | (bytes[at / 8] & ((1U << offset) - 1));

	for (size_t i = at / 8; i < (at + count + 7) / 8; i++, rest >>= 8)
		bytes[i] = (uint8_t)rest;
}

static uint64_t get_field(const uint8_t *bytes, size_t at, size_t count)
{
	uint64_t field = 0;

	for (size_t i = (at + count + 7) / 8; i > at / 8; i--)
		field = field << 8 | bytes[i - 1];
	return field >> at % 8 & ((UINT64_C(1) << count) - 1);
}

static void put_clocks(struct cyc_swd_bits *bits, uint64_t driven, uint64_t levels, size_t count)
{
	put_field(bits->driven, bits->count, driven, count);
	put_field(bits->out, bits->count, levels & driven, count);
	bits->count += count;
}

void cyc_swd_put(struct cyc_swd_bits *bits, uint64_t levels, size_t count)
{
	put_clocks(bits, (UINT64_C(1) << count) - 1, levels, count);
}

void cyc_swd_put_idle(struct cyc_swd_bits *bits, size_t count)
{
	while (count) {
		const size_t part = CYC_MIN(count, LONGEST_FIELD);

		cyc_swd_put(bits, 0, part);
		count -= part;
	}
}

size_t cyc_swd_put_transfer(struct cyc_swd_bits *bits, uint32_t request, uint32_t value)
{
	const size_t start = bits->count;
	const uint32_t fields = request & REQUEST_FIELDS;

	cyc_swd_put(bits, REQUEST_START_AND_PARK | fields << 1 | (uint32_t)__builtin_parity(fields) << 5,
		    REQUEST_CLOCKS);
	if (request & CYC_REQUEST_READ) {
		put_clocks(bits, 0, 0, ACK_AND_TURNAROUNDS + DATA_AND_PARITY);
	} else {
		put_clocks(bits, 0, 0, ACK_AND_TURNAROUNDS);
		cyc_swd_put(bits, value | (uint64_t)__builtin_parity(value) << 32, DATA_AND_PARITY);
	}
	return start;
}

uint32_t cyc_swd_get_ack(const struct cyc_swd_bits *bits, size_t start)
{
	return (uint32_t)get_field(bits->in, start + REQUEST_CLOCKS, ACK_CLOCKS);
}

bool cyc_swd_get_data(const struct cyc_swd_bits *bits, size_t start, uint32_t *value)
{
	const uint64_t field = get_field(bits->in, start + REQUEST_CLOCKS + ACK_CLOCKS, DATA_AND_PARITY);

	*value = (uint32_t)field;
	return !__builtin_parityll(field);
}
