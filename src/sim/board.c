/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#include "base/bytes.h"
#include "sim/chip/vendor.h"

#include <stdlib.h>
#include <string.h>

#define DBG_SLEEP 1U
#define DBG_STOP_OR_STANDBY 6U

void sim_board_run(struct sim_board *board, double ns)
{
	sim_cpu_run(&board->cpu, sim_board_ticks(board, ns));
}

void sim_board_update(struct sim_board *board)
{
	uint64_t interrupt = sim_peripherals_sync(board), packet = sim_dwt_sync(board);

	board->next_event = CYC_MIN(interrupt, packet);
	board->cpu.deadline = CYC_MIN(board->cpu.deadline, board->next_event);
}

void sim_board_wipe(struct sim_board *board, enum sim_wipe what)
{
	if (what == SIM_WIPE_NONE)
		return;
	sim_dwt_clear(board);
	sim_fpb_clear(board);
	sim_itm_clear(board);
	board->debug.demcr &= ~SIM_TRCENA;
	if (what == SIM_WIPE_ALL)
		sim_debug_clear(board);
}

static void reset_core(struct sim_board *board)
{
	struct sim_cpu *cpu = &board->cpu;
	const uint8_t *vectors = sim_memory_at(&board->memory, board->memory.boot_vectors, 8);

	sim_board_wake(board);
	sim_board_update(board);
	sim_truth_settle(board);
	sim_calls_abandon(board);
	sim_nvic_reset(board);
	sim_peripherals_reset(board);
	sim_cpu_set_mode(cpu, 0, 0);
	cpu->primask = cpu->basepri = cpu->faultmask = 0;
	board->truth.masks.depth = 0;
	cpu->event = cpu->locked_up = board->reset_due = false;
	sim_cpu_set(cpu, SIM_SP, cyc_get_le32(vectors));
	sim_cpu_set(cpu, SIM_LR, UINT32_MAX);
	sim_cpu_jump(board, cyc_get_le32(vectors + 4));
	sim_debug_after_reset(board);
	sim_board_update(board);
}

void sim_board_restart(struct sim_board *board)
{
	board->truth.counts[SIM_RESETS]++;
	sim_board_wipe(board, (enum sim_wipe)board->config.reset_wipes);
	reset_core(board);
}

void sim_board_hold_reset(struct sim_board *board, bool held)
{
	if (held && !board->in_reset && board->powered) {
		board->truth.counts[SIM_DEBUGGER_RESETS]++;
		sim_board_restart(board);
	}
	/* A vector catch that was set while the pin was held counts. */
	if (!held && board->in_reset)
		sim_debug_after_reset(board);
	board->in_reset = held;
}

void sim_board_power(struct sim_board *board, bool on)
{
	if (on == board->powered)
		return;
	board->powered = on;
	board->link_drops++;
	sim_board_wipe(board, SIM_WIPE_ALL);
	memset(board->peripherals.dbgmcu, 0, sizeof(board->peripherals.dbgmcu));
	sim_memory_power_on(&board->memory, &board->image);
	reset_core(board);
	board->link_down = !on;
	board->dwt.cyccnt = (uint32_t)board->config.cyccnt_start;
}

bool sim_board_clocked_in_sleep(const struct sim_board *board)
{
	return board->chip->has_dbg_sleep && board->peripherals.dbgmcu[0] & DBG_SLEEP;
}

bool sim_board_counter_gated(const struct sim_board *board)
{
	return board->config.sleep_counter == SIM_COUNTER_STOPS && !sim_board_clocked_in_sleep(board);
}

void sim_board_sleep(struct sim_board *board, enum sim_sleep until)
{
	struct sim_cpu *cpu = &board->cpu;

	if (until == SIM_UNTIL_EVENT && cpu->event) {
		cpu->event = false;
		return;
	}
	sim_board_update(board);
	cpu->sleep = until;
	if (board->nvic.scr & SIM_SCR_SLEEPDEEP && board->config.deep_sleep != SIM_DEEP_KEEPS &&
	    !(board->peripherals.dbgmcu[0] & DBG_STOP_OR_STANDBY) && !sim_nvic_wakes(board)) {
		board->link_down = board->config.deep_sleep == SIM_DEEP_DROPS_LINK;
		board->link_drops += board->link_down;
		sim_board_wipe(board, board->link_down ? SIM_WIPE_ALL : SIM_WIPE_UNITS);
	}
}

void sim_board_wake(struct sim_board *board)
{
	if (!board->cpu.sleep)
		return;
	if (board->cpu.sleep == SIM_UNTIL_EVENT)
		board->cpu.event = false;
	sim_board_update(board);
	board->cpu.sleep = SIM_AWAKE;
	board->link_down = false;
	sim_board_update(board);
}

/* Someone else's comparators, on addresses at the end of flash and of RAM that firmware never uses. */
static uint32_t foreign_breakpoint(const struct sim_board *board, unsigned index)
{
	return (board->chip->flash + 0xfff00 + 4 * index) | (board->core->fpb_revision == 1 ? 0x40000001 : 1);
}

static struct sim_comparator foreign_watchpoint(const struct sim_board *board, unsigned index)
{
	return (struct sim_comparator){ .address = 0x3fffff00 + 4 * index,
					.function = board->core->architecture == SIM_V8M ? 0x815 : 6 };
}

bool sim_board_foreign_intact(const struct sim_board *board)
{
	bool intact = !board->config.foreign_breakpoints || board->debug.fpb_enabled;

	for (unsigned i = 0; i < board->config.foreign_breakpoints; i++)
		intact &= board->debug.breakpoints[i] == foreign_breakpoint(board, i);
	for (unsigned i = 0; i < board->config.foreign_watchpoints; i++)
		intact &= board->dwt.comparators[i].address == foreign_watchpoint(board, i).address &&
			  board->dwt.comparators[i].function == foreign_watchpoint(board, i).function;
	return intact;
}

/* The state in which an earlier debugger left the chip. */
static void apply_history(struct sim_board *board)
{
	const struct sim_config *config = &board->config;

	for (unsigned i = 0; i < config->foreign_breakpoints; i++)
		sim_fpb_write(board, 8 + 4 * i, foreign_breakpoint(board, i));
	for (unsigned i = 0; i < config->foreign_watchpoints; i++)
		board->dwt.comparators[i] = foreign_watchpoint(board, i);
	board->debug.fpb_enabled = config->foreign_breakpoints;
	if (config->start_halted) {
		board->debug.control = SIM_C_DEBUGEN | SIM_C_HALT;
		board->debug.halted = true;
		board->debug.dfsr = 8;
		sim_calls_halt(board);
	}
}

static int read_image(const struct sim_board *board, const char *path, struct sim_image *image,
		      struct sim_memory *memory, struct cyc_error *err)
{
	memory->count = 0;
	if (!(path ? sim_image_load(image, path, (uint32_t)board->config.load_offset, err)
		   : sim_image_park(image, err)) &&
	    !sim_memory_map(memory, board->chip, board->vendor, image, err))
		return 0;
	sim_image_release(image);
	sim_memory_release(memory);
	return err->status;
}

int sim_board_load(struct sim_board *board, const char *path, struct cyc_error *err)
{
	struct sim_image image, *old;
	struct sim_memory memory;
	struct cyc_error ignored;

	if (!(old = cyc_array_push(&board->old_images)))
		return cyc_fail_memory(err);
	if (read_image(board, path, &image, &memory, err))
		return err->status;
	sim_board_wipe(board, SIM_WIPE_ALL);
	sim_board_restart(board);
	sim_cpu_close(&board->cpu);
	sim_memory_release(&board->memory);
	memset(board->cpu.flags, 0, sizeof(board->cpu.flags));
	*old = board->image;
	board->image = image;
	board->memory = memory;
	board->cpu.stale = true;
	if (sim_cpu_open(board, err))
		return err->status;
	sim_memory_power_on(&board->memory, &board->image);
	/* The new image need not have every function that is being watched. */
	sim_truth_bind(board, &ignored);
	reset_core(board);
	return 0;
}

int sim_board_new(struct sim_board **result, const struct sim_config *config, struct cyc_error *err)
{
	struct sim_board *board = calloc(1, sizeof(*board));

	if (!board)
		return cyc_fail_memory(err);
	board->config = *config;
	board->chip = sim_chip_of(config);
	board->core = sim_core_of(config);
	board->vendor = sim_vendor_of(config);
	board->random.state = config->seed * SIM_MAX_BOARDS + config->index;
	if (read_image(board, config->elf, &board->image, &board->memory, err) || sim_cpu_open(board, err) ||
	    sim_truth_bind(board, err)) {
		sim_board_free(board);
		return err->status;
	}
	board->cpu.function = board->image.functions.items;
	sim_board_power(board, true);
	apply_history(board);
	sim_board_power(board, !config->no_power);
	*result = board;
	return 0;
}

void sim_board_free(struct sim_board *board)
{
	if (!board)
		return;
	sim_cpu_close(&board->cpu);
	sim_memory_release(&board->memory);
	sim_image_release(&board->image);
	for (size_t i = 0; i < board->old_images.count; i++)
		sim_image_release(&board->old_images.items[i]);
	free(board->old_images.items);
	sim_uarts_flush(board);
	cyc_map_release(&board->peripherals.held.words);
	sim_truth_release(&board->truth);
	free(board);
}
