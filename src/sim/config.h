/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CONFIG_H
#define CYC_SIM_CONFIG_H

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define SIM_MAX_BOARDS 32
#define SIM_MAX_NAMES 32
/* A number or choice that the user left to the chip, the core or the probe. */
#define SIM_UNSET UINT64_MAX

/* Each enum is in the order of its option's choices. */
enum sim_probe_kind {
	SIM_CMSIS_DAP,
	SIM_CMSIS_DAP_V1,
	SIM_JLINK,
	SIM_STLINK,    /* a V2-1 */
	SIM_STLINK_V2, /* a clone */
	SIM_STLINK_V3
};
enum sim_list_failure {
	SIM_LIST_STOPS,     /* the items after a failed one fail too */
	SIM_LIST_CONTINUES, /* they run */
	SIM_LIST_HIDES,     /* they are skipped, and reported as good */
};
enum sim_dap_model {
	SIM_DAP_REFERENCE,
	SIM_DAP_OLD_DEBUGPROBE, /* loses queued commands */
	SIM_DAP_RS,             /* counts a failed transfer */
	SIM_DAP_ORBTRACE,       /* cannot match values */
	SIM_DAP_EDBG,           /* forgets its clock */
	SIM_DAP_WCH_LINK,       /* does not say what it is */
};
enum sim_access {
	SIM_ACCESS_FREE,
	SIM_ACCESS_DENIED,
	SIM_ACCESS_HELD
};
enum sim_swo_support {
	SIM_SWO_ENDPOINT, /* allows polling too */
	SIM_SWO_POLLED,
	SIM_SWO_NONE
};
enum sim_lock {
	SIM_LOCK_NONE,
	SIM_LOCK_OPENS,    /* until LAR gets its key; the Cortex-M7's default */
	SIM_LOCK_STUCK,    /* for ever */
	SIM_LOCK_SOFTWARE, /* only for the firmware. With any lock, the ITM's stops a debugger too */
};
enum sim_matched {
	SIM_MATCHED_WORKS,
	SIM_MATCHED_EVENTS_ONLY, /* set only by halting functions, also with C_DEBUGEN clear */
	SIM_MATCHED_NEVER,
	SIM_MATCHED_ALWAYS,    /* set without a match */
	SIM_MATCHED_SOMETIMES, /* half of the reads miss it */
};
enum sim_data_trace {
	SIM_DATA_FIRST_WORD,
	SIM_DATA_EVERY_WORD,
	SIM_DATA_NONE
};
enum sim_counter {
	SIM_COUNTER_STOPS,
	SIM_COUNTER_RUNS
};
enum sim_sleep_pcsr {
	SIM_PCSR_NONE,
	SIM_PCSR_WFI
};
enum sim_sleep_bus {
	SIM_BUS_WORKS,
	SIM_BUS_WAITS,       /* in sleep without DBG_SLEEP, for all but the core debug registers */
	SIM_BUS_ZERO,        /* the same registers read 0 */
	SIM_BUS_ZERO_MEMORY, /* only memory and peripherals do */
	SIM_BUS_JUNK_MEMORY
};
enum sim_deep_sleep {
	SIM_DEEP_KEEPS,
	SIM_DEEP_WIPES,      /* as SIM_WIPE_UNITS, unless DBG_STOP or DBG_STANDBY is set */
	SIM_DEEP_DROPS_LINK, /* wipes all, and silences the port until the core wakes */
};
enum sim_wipe {
	SIM_WIPE_NONE,
	SIM_WIPE_UNITS, /* the FPB, DWT, ITM and TRCENA; the default with --reset-at-halt */
	SIM_WIPE_ALL,   /* DHCSR and DEMCR too */
};

struct sim_names {
	const char *items[SIM_MAX_NAMES];
	size_t count;
};

/* Registers that always read as the user has said. */
struct sim_stubs {
	struct {
		uint32_t address, value;
	} items[SIM_MAX_NAMES];
	size_t count;
};

/* One board and its probe. Strings point into argv; durations are in nanoseconds, shares from 0 to 1. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped by topic
struct sim_config {
	const char *elf;
	unsigned index;
	uint64_t seed;

	uint64_t probe, packet_size, packet_count, latency, latency_jitter, access, swo;
	uint64_t dap_model, swo_limit_hz;
	const char *serial;
	bool no_serial;
	double wait;     /* of all requests but DPIDR, ABORT and reads of CTRL/STAT */
	double fault;    /* the access has no effect */
	double garble;   /* the command has run, and no data bit is flipped */
	double swo_loss; /* up to 64 bytes vanish without notice */
	uint64_t max_swd_hz, stlink_firmware, list_failure;
	bool stlink_contrary, stlink_stuck, list_resets_csw;

	uint64_t chip, core, clock_hz, ap, firmware_core, load_offset;
	bool start_halted, no_power, locked, data_cache;
	bool no_uart;
	struct sim_stubs stubs;

	uint64_t halt_overhead, halt_jitter, halt_hiccup, halt_refill, halt_counter, register_delay,
		cyccnt_start;
	uint64_t breakpoints, watchpoints, foreign_breakpoints, foreign_watchpoints, watchpoint_delay;
	uint64_t dwt_lock, matched;
	bool no_cyccnt, no_pcsr, no_vectactive, steal_countflag, live_registers;
	bool breakpoint_erratum, step_erratum; /* Cortex-M7 errata 3092511 and 702596 */
	const char *secure;

	uint64_t sleep_counter, sleep_pcsr, sleep_bus, deep_sleep;
	uint64_t wipe_at, reset_at_halt, reset_wipes, watchdog;
	uint64_t itm_fifo, trace_clock_hz, timestamp_error, data_trace;
	bool exact_timestamps;

	struct sim_names watches, regions;
	bool instructions;
	bool watch_irqs;
	bool watch_masks;
	const char *task_var;
};

struct sim_options {
	struct sim_config boards[SIM_MAX_BOARDS];
	unsigned board_count;
	const char *truth;
	const char *control;
	uint64_t control_board;
	bool help, version;
	char **command;
};

int sim_options_parse(struct sim_options *options, char **argv, struct cyc_error *err);
void sim_options_help(FILE *out);

#endif
