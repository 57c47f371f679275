/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#include "base/bytes.h"
#include "sim/chip/vendor.h"

#define SYSTEM_SIZE 0x100000U
#define SYSTICK 0xe000e010U
#define BUS_JUNK 0x01000001U
#define ROM_TABLE 0xe00ff000U

enum unit {
	NONE,
	VENDOR,
	ITM,
	DWT,
	FPB,
	CORE_DEBUG,
	NVIC,
	ROM
};

static enum unit unit_at(const struct sim_board *board, uint32_t address)
{
	if (board->vendor->window && address - board->vendor->window < SIM_WINDOW_SIZE)
		return VENDOR;
	switch (address & ~0xfffU) {
	case 0xe0000000:
	case 0xe0040000:
		return ITM;
	case 0xe0001000:
		return DWT;
	case 0xe0002000:
		return FPB;
	case 0xe000e000:
		if (address == SIM_DFSR || address - SIM_DHCSR < 0x10)
			return CORE_DEBUG;
		return address - SYSTICK < 0x10 ? VENDOR : NVIC;
	case ROM_TABLE:
		return ROM;
	default:
		return address - SIM_PERIPHERALS < SIM_PERIPHERALS_SIZE || address - SIM_SYSTEM < SYSTEM_SIZE
			       ? VENDOR
			       : NONE;
	}
}

static uint32_t read_rom_table(const struct sim_board *board, uint32_t offset)
{
	static const uint32_t entries[] = { 0xfff0f003, 0xfff02003, 0xfff03003, 0xfff01003, 0xfff41003 };
	static const uint32_t component_id[] = { 0x0d, 0x10, 0x05, 0xb1 };

	if (offset >= 0xff0)
		return component_id[offset / 4 % 4];
	return offset / 4 < (board->core->architecture == SIM_V6M ? 3 : CYC_COUNT(entries))
		       ? entries[offset / 4]
		       : 0;
}

static bool is_component_id(const struct sim_board *board, uint32_t address)
{
	const enum unit unit = unit_at(board, address);

	return (unit == NVIC || unit == DWT || unit == FPB) && (address & 0xfff) >= 0xfbc;
}

/* The CoreSight ids of the SCS, the DWT and the FPB, by which pyOCD finds them. */
static uint32_t read_component_id(const struct sim_board *board, uint32_t address)
{
	static const uint32_t v6_parts[] = { [NVIC] = 0x8, [DWT] = 0xa, [FPB] = 0xb };
	static const uint32_t v7_parts[] = { [NVIC] = 0xc, [DWT] = 0x2, [FPB] = 0x3 };
	static const uint32_t v8_devarch[] = { [NVIC] = 0x47702a04, [DWT] = 0x47701a02, [FPB] = 0x47701a03 };
	const enum unit unit = unit_at(board, address);
	const bool is_v8 = board->core->architecture == SIM_V8M;
	const uint32_t part =
		is_v8 ? 0xd21 : (board->core->architecture == SIM_V6M ? v6_parts : v7_parts)[unit];
	/* Arm's JEP106 code is 0x3b, after four continuation codes. */
	const uint32_t peripheral_id = 0x000bb000 | part, component_id = is_v8 ? 0xb105900d : 0xb105e00d;
	const uint32_t offset = address & 0xfff;

	if (offset >= 0xfe0)
		return (offset >= 0xff0 ? component_id : peripheral_id) >> 8 * (offset / 4 % 4) & 0xff;
	return offset == 0xfd0 ? 4 : offset == 0xfbc && is_v8 ? v8_devarch[unit] : 0;
}

static uint32_t constant_at(const struct sim_chip *chip, uint32_t address)
{
	for (size_t i = 0; i < CYC_COUNT(chip->constants); i++)
		if (chip->constants[i].address == address)
			return chip->constants[i].value;
	return 0;
}

static uint32_t hidden_bits(const struct sim_board *board, uint32_t address, bool by_debugger)
{
	const uint32_t icsr = 0xe000ed04, vectactive = 0x1ff;

	return address == icsr && by_debugger && board->config.no_vectactive && !board->debug.halted
		       ? vectactive
		       : 0;
}

static uint32_t read_register(struct sim_board *board, uint32_t address, bool by_debugger,
			      bool keeps_countflag)
{
	if (is_component_id(board, address))
		return read_component_id(board, address);
	switch (unit_at(board, address)) {
	case ITM:
		return sim_itm_read(board, address);
	case DWT:
		return sim_dwt_read(board, address & 0xfff, by_debugger);
	case FPB:
		return sim_fpb_read(board, address & 0xfff);
	case CORE_DEBUG:
		return sim_debug_read(board, address);
	case NVIC:
		sim_board_update(board);
		return sim_nvic_read(board, address) & ~hidden_bits(board, address, by_debugger);
	case ROM:
		return read_rom_table(board, address & 0xfff);
	default:
		return constant_at(board->chip, address)
			       ? constant_at(board->chip, address)
			       : sim_peripherals_read(board, address, keeps_countflag);
	}
}

static uint32_t lanes_of(uint32_t address, unsigned size)
{
	return size >= 4 ? UINT32_MAX : ((1U << 8 * size) - 1) << 8 * (address & 3);
}

static void write_register(struct sim_board *board, uint32_t byte_address, unsigned size, uint32_t word,
			   bool by_debugger)
{
	uint32_t lanes = lanes_of(byte_address, size), address = byte_address & ~3U, value = word & lanes;

	switch (unit_at(board, address)) {
	case ITM:
		sim_itm_write(board, address, value, size, by_debugger);
		break;
	case DWT:
		sim_dwt_write(board, address & 0xfff, value, by_debugger);
		break;
	case FPB:
		sim_fpb_write(board, address & 0xfff, value);
		break;
	case CORE_DEBUG:
		sim_debug_write(board, address, value, by_debugger);
		break;
	case NVIC:
		sim_nvic_write(board, address, value, lanes);
		break;
	default:
		if (address == SYSTICK && !by_debugger)
			board->peripherals.systick.is_firmwares = value & 1;
		sim_peripherals_write(board, address, value, lanes);
	}
	board->cpu.deadline = 0;
}

static uint64_t core_read(struct sim_board *board, uint32_t address, unsigned size)
{
	board->spin.by_core = true;

	const uint32_t word = read_register(board, address & ~3U, false, false);

	board->spin.by_core = false;
	return (word & lanes_of(address, size)) >> 8 * (address & 3);
}

static void core_write(struct sim_board *board, uint32_t address, unsigned size, uint64_t value)
{
	/* The core has left, and Unicorn is only running out its IT block. */
	if (board->cpu.phase == SIM_LEAVING)
		return;
	board->spin.by_core = true;
	write_register(board, address, size, (uint32_t)value << 8 * (address & 3), false);
	board->spin.by_core = false;
}

static uint64_t on_window_read(uc_engine *uc, uint64_t offset, unsigned size, void *context)
{
	struct sim_board *board = context;

	(void)uc;
	return core_read(board, board->vendor->window + (uint32_t)offset, size);
}

static void on_window_write(uc_engine *uc, uint64_t offset, unsigned size, uint64_t value, void *context)
{
	struct sim_board *board = context;

	(void)uc;
	core_write(board, board->vendor->window + (uint32_t)offset, size, value);
}

static uint64_t on_peripheral_read(uc_engine *uc, uint64_t offset, unsigned size, void *board)
{
	(void)uc;
	return core_read(board, SIM_PERIPHERALS + (uint32_t)offset, size);
}

static void on_peripheral_write(uc_engine *uc, uint64_t offset, unsigned size, uint64_t value, void *board)
{
	(void)uc;
	core_write(board, SIM_PERIPHERALS + (uint32_t)offset, size, value);
}

static uint64_t on_system_read(uc_engine *uc, uint64_t offset, unsigned size, void *board)
{
	(void)uc;
	return core_read(board, SIM_SYSTEM + (uint32_t)offset, size);
}

static void on_system_write(uc_engine *uc, uint64_t offset, unsigned size, uint64_t value, void *board)
{
	(void)uc;
	core_write(board, SIM_SYSTEM + (uint32_t)offset, size, value);
}

uc_err sim_bus_map(struct sim_board *board)
{
	uc_engine *uc = board->cpu.uc;
	uc_err status = uc_mmio_map(uc, SIM_PERIPHERALS, SIM_PERIPHERALS_SIZE, on_peripheral_read, board,
				    on_peripheral_write, board);

	if (!status && board->vendor->window)
		status = uc_mmio_map(uc, board->vendor->window, SIM_WINDOW_SIZE, on_window_read, board,
				     on_window_write, board);
	return status ? status
		      : uc_mmio_map(uc, SIM_SYSTEM, SYSTEM_SIZE, on_system_read, board, on_system_write,
				    board);
}

static bool sleeps_as(const struct sim_board *board, enum sim_sleep_bus behaviour, uint32_t address)
{
	return board->config.sleep_bus == behaviour && board->cpu.sleep &&
	       !sim_board_clocked_in_sleep(board) && unit_at(board, address) != CORE_DEBUG;
}

bool sim_bus_stalls(const struct sim_board *board, uint32_t address)
{
	return sleeps_as(board, SIM_BUS_WAITS, address);
}

bool sim_bus_read(struct sim_board *board, uint32_t address, bool as_debugger, uint32_t *word)
{
	const struct sim_image *image = &board->image;

	address &= ~3U;
	if (sleeps_as(board, SIM_BUS_ZERO, address) ||
	    (address < SIM_SYSTEM && sleeps_as(board, SIM_BUS_ZERO_MEMORY, address))) {
		*word = 0;
	} else if (address < SIM_SYSTEM && sleeps_as(board, SIM_BUS_JUNK_MEMORY, address)) {
		*word = BUS_JUNK;
	} else if (unit_at(board, address) != NONE) {
		*word = read_register(board, address, true, as_debugger && !board->config.steal_countflag);
	} else if (image->offset && address - image->link_start < image->link_size) {
		/* Only the core sees the image at its link address. */
		*word = UINT32_MAX;
	} else {
		const uint8_t *bytes = sim_memory_at(&board->memory, address, 4);

		if (!bytes)
			return false;
		*word = cyc_get_le32(bytes);
	}
	return true;
}

static void count_write(struct sim_board *board, uint32_t address, uint32_t word)
{
	enum unit unit = unit_at(board, address);

	if (address == SIM_AIRCR && word >> 16 == 0x05fa && word & 5)
		board->truth.counts[SIM_DEBUGGER_RESETS]++;
	else if (address - SYSTICK < 0x10)
		board->truth.counts[SIM_MEMORY_WRITES] += board->peripherals.systick.is_firmwares;
	else if (unit == NONE || unit == NVIC ||
		 (unit == VENDOR && !sim_peripherals_is_debug(board, address)))
		board->truth.counts[SIM_MEMORY_WRITES]++;
}

bool sim_bus_write(struct sim_board *board, uint32_t address, unsigned size, uint32_t word)
{
	address &= ~(size - 1);
	count_write(board, address & ~3U, word);
	if (unit_at(board, address) != NONE) {
		write_register(board, address, size, word, true);
		return true;
	}

	struct sim_region *region = sim_memory_region(&board->memory, address, size);

	/* Flash ignores a write without complaint, as an STM32's does. */
	for (uint32_t at = address; region && region->writable && at < address + size; at++) {
		uint32_t offset = at - region->start;

		region->bytes[offset] = (uint8_t)(word >> 8 * (at & 3));
		board->cpu.stale |= region->decoded[offset / 2].function ||
				    (offset > 1 && region->decoded[offset / 2 - 1].function);
	}
	return region;
}
