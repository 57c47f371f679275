/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One call of decode in eight is slow, and comes by another way. */
#include "field.h"

enum mode {
	MODE_QUICK,
	MODE_FULL
};

struct frame {
	uint16_t id;
	int8_t length;
};

static struct frame frame;
static volatile uint32_t turn;
struct frame *volatile nowhere;

KEEP void decode(const struct frame *packet, enum mode mode, float gain, int64_t stamp, int16_t bias)
{
	burn(mode == MODE_FULL ? 300 : 10);
	sink = packet->id + (uint32_t)(stamp >> 32) + (uint32_t)stamp + (uint32_t)bias + (gain > 2);
}

KEEP void receive(enum mode mode)
{
	decode(&frame, mode, mode == MODE_FULL ? 1.5F : 0.25F, -5000000000, -7);
	sink = 0;
}

KEEP void recover(void)
{
	receive(MODE_FULL);
	sink = 0;
}

KEEP void no_parameters(void)
{
	burn(turn % 2 ? 5 : 9);
}

int main(void)
{
	for (;; turn++) {
		frame = (struct frame){ (uint16_t)turn, (int8_t) - (int)(turn % 8) };
		if (turn % 8 == 5)
			recover();
		else
			receive(MODE_QUICK);
		no_parameters();
	}
}
