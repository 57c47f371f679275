/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stretches in which the firmware holds interrupts off. */
#include "sim/board.h"

/* The priority that an interrupt must be below to be taken. */
static int threshold_of(const struct sim_cpu *cpu)
{
	return cpu->faultmask ? -1 : cpu->primask ? 0 : cpu->basepri ? (int)cpu->basepri : SIM_NO_THRESHOLD;
}

void sim_masks_update(struct sim_board *board)
{
	struct sim_masks *masks = &board->truth.masks;
	const struct sim_cpu *cpu = &board->cpu;
	const uint64_t awake = sim_cpu_cycles(cpu) - cpu->sleep_ticks;
	const int before = masks->depth ? masks->threshold : SIM_NO_THRESHOLD;

	if (!board->config.watch_masks)
		return;
	masks->threshold = threshold_of(cpu);
	while (masks->depth && masks->threshold >= masks->open[masks->depth - 1].threshold_before) {
		const struct sim_stretch *open = &masks->open[--masks->depth];
		const uint64_t cycles = CYC_MIN(awake - open->start, UINT32_MAX);

		if (!cyc_map_add(&masks->counts, (uint64_t)open->address << 32 | cycles, 1))
			board->truth.counts[SIM_RECORDS_OMITTED]++;
	}
	if (masks->threshold < before && masks->depth < SIM_MAX_STRETCHES)
		masks->open[masks->depth++] = (struct sim_stretch){ cpu->busy_pc, before, awake };
}

json_t *sim_masks_report(const struct sim_board *board)
{
	const struct cyc_map *counts = &board->truth.masks.counts;
	json_t *list = json_array();

	for (size_t i = 0; i < counts->size; i++)
		json_array_append_new(list, json_pack("{sI sI sI}", "address",
						      (json_int_t)(counts->entries[i].key >> 32), "cycles",
						      (json_int_t)(counts->entries[i].key & UINT32_MAX),
						      "count", (json_int_t)counts->entries[i].count));
	return list;
}
