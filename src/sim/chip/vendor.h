/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_VENDOR_H
#define CYC_SIM_CHIP_VENDOR_H

#include "base/array.h"
#include "sim/chip/peripherals.h"
#include "sim/config.h"

/* What some bits of a register read as. */
enum sim_rule_kind {
	SIM_RULE_RESET,   /* value, until they are written */
	SIM_RULE_FIXED,   /* value */
	SIM_RULE_FOLLOWS, /* the bits of source that value selects, as a ready flag follows its enable bit */
	SIM_RULE_INVERTS, /* the opposite of those */
	SIM_RULE_SELECTS, /* one bit, whose number is in those */
};

struct sim_rule {
	enum sim_rule_kind kind;
	uint32_t address, mask, source, value;
};

/* clang-format off */
#define SIM_RESET(address, value) { SIM_RULE_RESET, (address), UINT32_MAX, 0, (value) }
#define SIM_FIXED(address, mask, value) { SIM_RULE_FIXED, (address), (mask), 0, (value) }
#define SIM_FOLLOWS(address, mask, source, bits) { SIM_RULE_FOLLOWS, (address), (mask), (source), (bits) }
/* Each ready flag lies one bit above its enable bit. */
#define SIM_READY(address, enables) SIM_FOLLOWS(address, (enables) << 1, address, enables)
/* clang-format on */

/* A chip's peripherals, as data. A register that the data does not mention holds what was written to it. */
struct sim_vendor {
	const struct sim_timer_unit *timers; /* TIM2 and TIM3 come first */
	size_t timer_count;
	const struct sim_rule *rules;
	size_t rule_count;
	const struct sim_uart_unit *uarts;
	size_t uart_count;
	bool has_bit_band;
	bool has_atomic_aliases; /* an RP chip's, which invert, set and clear bits */
	uint32_t window;         /* SIM_WINDOW_SIZE bytes of registers outside the usual region; 0 for none */

	/* What data cannot say; each may be NULL. They work on the held registers. */
	void (*write_rom)(uint8_t *rom); /* SIM_ROM_SIZE bytes at address 0 */
	uint64_t (*sync)(struct sim_board *board, uint64_t ticks);
	bool (*read)(struct sim_board *board, uint32_t address, uint32_t *value); /* false if it is as held */
	void (*written)(struct sim_board *board, uint32_t address, uint32_t before);
};

#define SIM_WINDOW_SIZE 0x1000U
#define SIM_ROM_SIZE 0x4000U

#define SIM_TIMERS(list) .timers = (list), .timer_count = CYC_COUNT(list)
#define SIM_RULES(list) .rules = (list), .rule_count = CYC_COUNT(list)
#define SIM_UARTS(list) .uarts = (list), .uart_count = CYC_COUNT(list)

extern const struct sim_timer_unit sim_portable_timers[2];
extern const struct sim_vendor sim_stm32f4, sim_stm32f7, sim_stm32g0, sim_stm32l5, sim_rp2040, sim_nrf52,
	sim_plain_chip;

/* In the order of SIM_CHIP_NAMES. */
const struct sim_vendor *sim_vendor_of(const struct sim_config *config);

void sim_vendor_reset(struct sim_board *board);
uint64_t sim_vendor_sync(struct sim_board *board, uint64_t ticks);
uint32_t sim_vendor_read(struct sim_board *board, uint32_t address);
void sim_vendor_write(struct sim_board *board, uint32_t address, uint32_t value, uint32_t lanes);

#endif
