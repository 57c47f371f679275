/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#include <stdarg.h>

/* Fewer than a vendor's shortest time-out allows, and closer together than the turns of a main loop that
 * works. */
#define SPIN_READS 200U
#define SPIN_GAP_CYCLES 400U

bool sim_spin_find_stub(const struct sim_board *board, uint32_t address, uint32_t *value)
{
	for (size_t i = board->config.stubs.count; i-- > 0;) {
		if (board->config.stubs.items[i].address == address) {
			*value = board->config.stubs.items[i].value;
			return true;
		}
	}
	return false;
}

void sim_spin_say(const struct sim_board *board, uint32_t pc, const char *format, ...)
{
	char place[256], text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	sim_image_describe(&board->image, pc, place, sizeof(place));
	fprintf(stderr, "cyccnt-sim: board %u: %s %s\n", board->config.index, place, text);
}

static void report(struct sim_board *board, const struct sim_spin_loop *loop)
{
	struct sim_spin *spin = &board->spin;

	for (size_t i = 0; i < spin->report_count; i++) {
		if (spin->reported[i] == loop->address)
			return;
	}
	if (spin->report_count == SIM_SPIN_REPORTS)
		return;
	spin->reported[spin->report_count++] = loop->address;
	sim_spin_say(board, loop->pc,
		     "keeps reading the register at 0x%08x, which stays 0x%08x on the simulated %s. If the "
		     "firmware waits "
		     "for it, give --stub 0x%08x=VALUE with the value that it needs, or the right --chip",
		     loop->address, loop->value, board->chip->name, loop->address);
}

void sim_spin_note_read(struct sim_board *board, uint32_t address, uint32_t value)
{
	const struct sim_cpu *cpu = &board->cpu;
	struct sim_spin_loop *loop = board->spin.loops;

	if (!board->spin.by_core || address - SIM_PERIPHERALS >= SIM_PERIPHERALS_SIZE)
		return;
	for (struct sim_spin_loop *other = loop; other < board->spin.loops + SIM_SPIN_LOOPS; other++) {
		if (other->pc == cpu->busy_pc && other->address == address) {
			loop = other;
			break;
		}
		if (other->last_cycles < loop->last_cycles)
			loop = other;
	}
	if (loop->pc != cpu->busy_pc || loop->address != address || loop->value != value ||
	    sim_cpu_cycles(cpu) - loop->last_cycles > SPIN_GAP_CYCLES)
		*loop = (struct sim_spin_loop){ cpu->busy_pc, address, value, cpu->exception, 0, 0 };
	loop->last_cycles = sim_cpu_cycles(cpu);
	if (++loop->reads == SPIN_READS)
		report(board, loop);
}

/* A handler's progress does not end the wait of the code that it interrupted. */
void sim_spin_note_progress(struct sim_board *board)
{
	for (size_t i = 0; i < SIM_SPIN_LOOPS && board->spin.by_core; i++) {
		if (board->spin.loops[i].exception == board->cpu.exception)
			board->spin.loops[i].reads = 0;
	}
}
