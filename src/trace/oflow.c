/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "trace/oflow.h"

/* A code byte of this value has no 0 after its bytes. */
#define LONGEST_RUN 0xff

static void add(struct cyc_oflow *oflow, uint8_t byte)
{
	if (oflow->size < sizeof(oflow->frame))
		oflow->frame[oflow->size] = byte;
	oflow->size++;
}

static void end_frame(struct cyc_oflow *oflow)
{
	const bool is_whole = !oflow->left && oflow->size >= 2 && oflow->size <= sizeof(oflow->frame);
	uint8_t sum = 0;

	for (size_t i = 0; is_whole && i < oflow->size; i++)
		sum = (uint8_t)(sum + oflow->frame[i]);
	if (is_whole && !sum) {
		oflow->frames++;
		oflow->frame_bytes += oflow->coded + 1;
		oflow->handler(oflow->context, oflow->frame[0], oflow->frame + 1, oflow->size - 2);
	} else if (oflow->coded && oflow->frames && oflow->on_loss) {
		oflow->on_loss(oflow->context);
	}
	oflow->size = oflow->coded = oflow->left = 0;
	oflow->owes_zero = false;
}

void cyc_oflow_feed(struct cyc_oflow *oflow, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (!bytes[i]) {
			end_frame(oflow);
			continue;
		}
		oflow->coded++;
		if (oflow->left) {
			oflow->left--;
			add(oflow, bytes[i]);
			continue;
		}
		if (oflow->owes_zero)
			add(oflow, 0);
		oflow->left = (uint8_t)(bytes[i] - 1);
		oflow->owes_zero = bytes[i] != LONGEST_RUN;
	}
}
