/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/tpiu.h"

#define FRAME_SYNC 0xFFFFFF7Fu
#define HALF_SYNC 0xFF7Fu
#define FLAGS_BYTE 15

struct run {
	uint8_t bytes[CYC_TPIU_FRAME_SIZE];
	size_t size;
};

static void end_run(struct cyc_tpiu *tpiu, struct run *run)
{
	if (run->size)
		tpiu->handler(tpiu->context, tpiu->has_stream ? tpiu->stream : CYC_TPIU_UNKNOWN, run->bytes,
			      run->size);
	run->size = 0;
}

/* An even byte is an ID, or data whose low bit is among the flags. For an ID the flag delays it by a byte. */
static void unpack_frame(struct cyc_tpiu *tpiu)
{
	const uint8_t *frame = tpiu->frame;
	struct run run = { .size = 0 };

	for (int i = 0; i < FLAGS_BYTE; i += 2) {
		const uint8_t flag = frame[FLAGS_BYTE] >> i / 2 & 1;
		const bool is_id = frame[i] & 1, has_odd = i + 1 < FLAGS_BYTE;

		if (!is_id)
			run.bytes[run.size++] = frame[i] | flag;
		if (has_odd && (!is_id || flag))
			run.bytes[run.size++] = frame[i + 1];
		if (!is_id)
			continue;
		end_run(tpiu, &run);
		tpiu->stream = frame[i] >> 1;
		tpiu->has_stream = true;
		if (has_odd && !flag)
			run.bytes[run.size++] = frame[i + 1];
	}
	end_run(tpiu, &run);
	tpiu->frames++;
	tpiu->fill = 0;
}

static void take_sync(struct cyc_tpiu *tpiu)
{
	tpiu->syncs++;
	if (tpiu->fill == 0)
		return;
	tpiu->slips++;
	tpiu->fill = 0;
	tpiu->has_stream = false;
	if (tpiu->on_slip)
		tpiu->on_slip(tpiu->context);
}

void cyc_tpiu_feed(struct cyc_tpiu *tpiu, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		tpiu->recent = tpiu->recent << 8 | bytes[i];
		tpiu->frame[tpiu->fill++] = bytes[i];
		/* No source has the ID that 0xFF would give, so these pairs are always syncs or their halves.
		 */
		if (tpiu->fill % 2 == 0 && (tpiu->recent & HALF_SYNC) == HALF_SYNC)
			tpiu->fill = (uint8_t)(tpiu->fill - 2);
		if (tpiu->recent == FRAME_SYNC)
			take_sync(tpiu);
		else if (tpiu->fill == CYC_TPIU_FRAME_SIZE)
			unpack_frame(tpiu);
	}
}
