/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/debug/swo.h"

#include "base/array.h"

#define UART_TOLERANCE 0.03
#define MAX_LOST 64

void sim_swo_start(struct sim_swo *swo)
{
	swo->active = true;
	swo->overrun = false;
	swo->count = 0;
}

void sim_swo_receive(struct sim_swo *swo, uint8_t byte, uint64_t tick, double baud, bool manchester)
{
	bool in_tune = baud > swo->baud * (1 - UART_TOLERANCE) && baud < swo->baud * (1 + UART_TOLERANCE) &&
		       (swo->limit == 0 || baud <= swo->limit);

	if (!swo->active)
		return;
	if (swo->doomed) {
		swo->doomed--;
		return;
	}
	if (swo->count == SIM_SWO_BYTES) {
		swo->overrun = true;
		return;
	}

	size_t at = (swo->head + swo->count++) % SIM_SWO_BYTES;

	swo->bytes[at] =
		manchester == swo->manchester && in_tune ? byte : (uint8_t)cyc_random_next(&swo->random);
	swo->arrivals[at] = tick;
}

size_t sim_swo_available(const struct sim_swo *swo, uint64_t now)
{
	size_t count = swo->count;

	while (count && swo->arrivals[(swo->head + count - 1) % SIM_SWO_BYTES] > now)
		count--;
	return count;
}

size_t sim_swo_take(struct sim_swo *swo, uint64_t now, double loss, uint8_t *bytes, size_t max)
{
	size_t available = sim_swo_available(swo, now), count = CYC_MIN(available, max);

	for (size_t i = 0; i < count; i++)
		bytes[i] = swo->bytes[(swo->head + i) % SIM_SWO_BYTES];
	swo->head = (swo->head + count) % SIM_SWO_BYTES;
	swo->count -= count;
	if (count && sim_chance(&swo->random, loss))
		swo->doomed = 1 + (unsigned)cyc_random_below(&swo->random, MAX_LOST);
	return count;
}
