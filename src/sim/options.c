/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/config.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "sim/chip/addresses.h"
#include "sim/chip/chip.h"

#include <string.h>

enum type {
	HEADING,
	FLAG,
	NUMBER,
	DURATION,
	FREQUENCY,
	PERCENT,
	CHOICE,
	TEXT,
	NAMES,
	STUBS
};

struct option {
	const char *name;
	enum type type;
	const char *value; /* for the help; a CHOICE lists its choices here */
	size_t offset;
	uint64_t min, max;
	const char *help;
};

#define AT(field) offsetof(struct sim_config, field)
#define SECTION(title)                                                                                       \
	{                                                                                                    \
		title, HEADING, NULL, 0, 0, 0, NULL                                                          \
	}
#define SWITCH(name, field, help)                                                                            \
	{                                                                                                    \
		name, FLAG, "", AT(field), 0, 0, help                                                        \
	}
#define COUNT(name, field, min, max, help)                                                                   \
	{                                                                                                    \
		name, NUMBER, "N", AT(field), min, max, help                                                 \
	}
#define VALUE(name, type, value, field, help)                                                                \
	{                                                                                                    \
		name, type, value, AT(field), 0, 0, help                                                     \
	}

static const struct option table[] = {
	SECTION("Probe"),
	VALUE("probe", CHOICE, "cmsis-dap|cmsis-dap-v1|jlink|stlink|stlink-v2|stlink-v3", probe,
	      "the kind of probe"),
	VALUE("dap-model", CHOICE, "reference|old-debugprobe|dap-rs|orbtrace|edbg|wch-link", dap_model,
	      "the CMSIS-DAP probe whose USB ids and faults it has"),
	COUNT("packet-size", packet_size, 64, 4096, "CMSIS-DAP packet bytes (512; 64 for v1)"),
	COUNT("packet-count", packet_count, 1, 64, "CMSIS-DAP packets in flight (4)"),
	COUNT("stlink-firmware", stlink_firmware, 1, 63, "the ST-Link's J version (45; 15 on a V3)"),
	VALUE("list-failure", CHOICE, "stops|continues|hides", list_failure,
	      "what an ST-Link does after a failed item"),
	SWITCH("list-resets-csw", list_resets_csw, "an ST-Link's lists use its default CSW"),
	SWITCH("stlink-contrary", stlink_contrary, "the other reading of what else ST leaves open"),
	SWITCH("stlink-stuck", stlink_stuck, "the ST-Link still waits for a killed program's payload"),
	VALUE("max-swd", FREQUENCY, "HZ", max_swd_hz, "above this SWD clock, the wires spoil transfers"),
	VALUE("latency", DURATION, "TIME", latency, "USB round trip (125us)"),
	VALUE("latency-jitter", DURATION, "TIME", latency_jitter, "up to this much more, at random (0)"),
	VALUE("serial", TEXT, "TEXT", serial, "serial number (SIM0001, SIM0002, ...)"),
	SWITCH("no-serial", no_serial, "the probe has no serial number"),
	VALUE("access", CHOICE, "free|denied|held", access, "udev denies access, or another program has it"),
	VALUE("wait", PERCENT, "PERCENT", wait, "SWD requests that are answered WAIT"),
	VALUE("fault", PERCENT, "PERCENT", fault, "memory accesses that end in a bus error"),
	VALUE("garble", PERCENT, "PERCENT", garble, "answers that are short, long or mislabelled"),
	COUNT("seed", seed, 0, UINT64_MAX, "seed of everything random (1)"),

	SECTION("Chip"),
	VALUE("chip", CHOICE, SIM_CHIP_NAMES, chip, "the chip (the STM32 that fits the core)"),
	VALUE("core", CHOICE, SIM_CORE_NAMES, core, "the core (the chip's own)"),
	VALUE("clock", FREQUENCY, "HZ", clock_hz, "core clock (16MHz)"),
	COUNT("ap", ap, 0, 255, "the access port behind which the core sits (0)"),
	COUNT("firmware-core", firmware_core, 0, 1, "the core of an RP chip that runs the image (0)"),
	COUNT("load-offset", load_offset, 0, 0x1000000, "run the image this far above its link address"),
	SWITCH("start-halted", start_halted, "start halted at the reset vector"),
	SWITCH("no-power", no_power, "start with the target's power off"),
	VALUE("stub", STUBS, "ADDRESS=VALUE", stubs, "this peripheral register always reads as VALUE"),
	SWITCH("no-uart", no_uart, "do not show what the firmware sends on its UARTs"),
	SWITCH("data-cache", data_cache, "debugger reads of RAM are stale unless they are cacheable"),
	SWITCH("locked", locked, "read-out protection blocks the memory port"),

	SECTION("Debug units"),
	COUNT("halt-overhead", halt_overhead, 0, 10000, "cycles that each stop adds to CYCCNT (3)"),
	COUNT("halt-jitter", halt_jitter, 0, 10000, "up to this many more, at random (0)"),
	COUNT("halt-hiccup", halt_hiccup, 1, UINT32_MAX, "every Nth stop adds one more"),
	COUNT("halt-refill", halt_refill, 0, 10000, "more, if an instruction then runs (0)"),
	VALUE("halt-counter", CHOICE, "stops|runs", halt_counter, "CYCCNT in a halt"),
	VALUE("register-delay", DURATION, "TIME", register_delay, "time until S_REGRDY (250ns)"),
	COUNT("cyccnt-start", cyccnt_start, 0, UINT32_MAX, "CYCCNT when it is first enabled (0)"),
	COUNT("breakpoints", breakpoints, 0, 16, "FPB comparators (the core's usual number)"),
	COUNT("watchpoints", watchpoints, 0, 15, "DWT comparators (the core's usual number)"),
	COUNT("foreign-breakpoints", foreign_breakpoints, 0, 16, "FPB comparators that someone else armed"),
	COUNT("foreign-watchpoints", foreign_watchpoints, 0, 15, "DWT comparators that someone else armed"),
	COUNT("watchpoint-delay", watchpoint_delay, 0, 100,
	      "instructions that run after the matching one (1)"),
	VALUE("dwt-lock", CHOICE, "none|opens|stuck|software", dwt_lock,
	      "the DWT ignores writes until LAR has its key"),
	VALUE("matched", CHOICE, "works|events-only|never|always|sometimes", matched,
	      "when a comparator sets MATCHED"),
	SWITCH("no-cyccnt", no_cyccnt, "the DWT has no cycle counter"),
	SWITCH("no-vectactive", no_vectactive,
	       "a debugger reads ICSR.VECTACTIVE as 0 unless the core is halted"),
	SWITCH("no-pcsr", no_pcsr, "PCSR reads as zero"),
	SWITCH("live-registers", live_registers, "a running core acts on a write of DCRSR"),
	SWITCH("steal-countflag", steal_countflag, "any debugger read of SysTick's CSR clears COUNTFLAG"),
	SWITCH("breakpoint-erratum", breakpoint_erratum,
	       "a breakpoint beside an interrupt stops in its handler"),
	SWITCH("step-erratum", step_erratum, "a masked step enters a pending handler"),
	VALUE("secure", TEXT, "FUNC", secure, "in FUNC's own code, CYCCNT stops and PCSR is withheld"),

	SECTION("Sleep and reset"),
	VALUE("sleep-counter", CHOICE, "stops|runs", sleep_counter, "CYCCNT in sleep"),
	VALUE("sleep-pcsr", CHOICE, "none|wfi", sleep_pcsr, "PCSR in sleep: 0xffffffff, or the WFI"),
	VALUE("sleep-bus", CHOICE, "works|wait|zero|zero-memory|junk-memory", sleep_bus,
	      "debugger accesses in sleep"),
	VALUE("deep-sleep", CHOICE, "keeps|wipes|drops-link", deep_sleep, "what SLEEPDEEP does to debugging"),
	COUNT("wipe-at", wipe_at, 1, UINT32_MAX, "clear the debug units at SWD transfer N, as standby may"),
	COUNT("reset-at-halt", reset_at_halt, 1, UINT32_MAX, "reset when the core resumes from halt N"),
	VALUE("reset-wipes", CHOICE, "none|units|all", reset_wipes, "debug registers that a reset clears"),
	VALUE("watchdog", DURATION, "TIME", watchdog, "a watchdog resets the chip after a halt this long"),

	SECTION("Trace"),
	VALUE("swo", CHOICE, "endpoint|polled|none", swo, "how the probe can deliver SWO"),
	VALUE("swo-limit", FREQUENCY, "HZ", swo_limit_hz,
	      "the probe takes higher rates, but receives junk at them"),
	VALUE("swo-loss", PERCENT, "PERCENT", swo_loss, "SWO deliveries after which bytes vanish"),
	COUNT("itm-fifo", itm_fifo, 8, 4096, "bytes that the ITM can hold (16)"),
	VALUE("trace-clock", FREQUENCY, "HZ", trace_clock_hz, "the TPIU's clock (the core's)"),
	SWITCH("exact-timestamps", exact_timestamps, "local timestamps are not one short"),
	VALUE("data-trace", CHOICE, "first-word|every-word|none", data_trace,
	      "which words of a push or pop send a packet"),
	COUNT("timestamp-error", timestamp_error, 0, 1000, "cycles by which each is too long besides (0)"),

	SECTION("Truth"),
	VALUE("watch", NAMES, "FUNC", watches, "record every call of FUNC, or every pass of FROM..TO"),
	VALUE("region", NAMES, "FROM..TO", regions, "record from each halt at FROM to the next TO"),
	SWITCH("instructions", instructions, "record each instruction of the first recorded function"),
	SWITCH("watch-irqs", watch_irqs, "record every exception"),
	SWITCH("watch-masks", watch_masks, "record how long interrupts are masked"),
	VALUE("task-var", TEXT, "SYMBOL", task_var, "count thread cycles by the value of this word"),
};

static const struct sim_config defaults = {
	.seed = 1,
	.packet_size = SIM_UNSET,
	.packet_count = 4,
	.latency = 125 * CYC_NS_PER_US,
	.chip = SIM_UNSET,
	.core = SIM_UNSET,
	.clock_hz = 16000000,
	.halt_overhead = 3,
	.register_delay = 250,
	.breakpoints = SIM_UNSET,
	.watchpoints = SIM_UNSET,
	.watchpoint_delay = 1,
	.dwt_lock = SIM_UNSET,
	.reset_wipes = SIM_UNSET,
	.itm_fifo = 16,
};

void sim_options_help(FILE *out)
{
	fputs("Usage: cyccnt-sim [OPTIONS] FIRMWARE.elf... -- COMMAND...\n"
	      "       cyccnt-sim [--board N] --control 'VERB ...'\n\n"
	      "Runs COMMAND with one virtual board and probe plugged in for each image, and ends with its\n"
	      "exit status. Options before an image apply to that board and the later ones; --FLAG=off "
	      "takes\n"
	      "a flag back. Of a list of choices, the first is the usual default.\n\n"
	      "  --truth FILE                write what really happened, as JSON, at the end\n"
	      "  --control 'VERB ...'        inside COMMAND, act on board N (from 0): truth, unplug, plug,\n"
	      "                              reset, power off|on, raise IRQ, load ELF, wipe, drop-link,\n"
	      "                              set wait|fault|garble|swo-loss PERCENT, set max-swd HZ,\n"
	      "                              wait COUNTER [+]N\n"
	      "  --help, --version\n",
	      out);
	for (const struct option *option = table; option < table + CYC_COUNT(table); option++) {
		if (option->type == HEADING) {
			fprintf(out, "\n%s:\n", option->name);
			continue;
		}
		int width = fprintf(out, "  --%s %s", option->name, option->value);

		if (width >= 30) {
			fputc('\n', out);
			width = 0;
		}
		fprintf(out, "%*s%s\n", 30 - width, "", option->help);
	}
}

static int parse_choice(const char *choices, const char *text, uint64_t *value, struct cyc_error *err)
{
	*value = 0;
	for (const char *choice = choices; *choice; ++*value) {
		size_t length = strcspn(choice, "|");

		if (strlen(text) == length && !strncmp(choice, text, length))
			return 0;
		choice += length + (choice[length] == '|');
	}
	return cyc_fail(err, CYC_INVALID, "'%s' is not one of %s", text, choices);
}

static int parse_stub(const char *text, struct sim_stubs *stubs, struct cyc_error *err)
{
	const char *equals = strchr(text, '=');
	char left[32];
	uint64_t address, value;

	if (!equals || (size_t)(equals - text) >= sizeof(left))
		return cyc_fail(err, CYC_INVALID, "'%s' is not ADDRESS=VALUE, such as 0x40012000=0x2", text);
	cyc_text_copy(left, (size_t)(equals - text) + 1, text);
	if (cyc_parse_integer(left, 0, UINT32_MAX, &address, err) ||
	    cyc_parse_integer(equals + 1, 0, UINT32_MAX, &value, err))
		return err->status;
	if (address - SIM_PERIPHERALS >= SIM_PERIPHERALS_SIZE || address % 4)
		return cyc_fail(err, CYC_INVALID,
				"%s is not the address of a peripheral's word, from 0x40000000 to 0x5ffffffc",
				left);
	if (stubs->count == SIM_MAX_NAMES)
		return cyc_fail(err, CYC_INVALID, "it can be given %d times at most", SIM_MAX_NAMES);
	stubs->items[stubs->count].address = (uint32_t)address;
	stubs->items[stubs->count++].value = (uint32_t)value;
	return 0;
}

static int parse_value(const struct option *option, const char *text, void *field, struct cyc_error *err)
{
	struct sim_names *names = field;
	uint64_t on = 1;

	switch (option->type) {
	case FLAG:
		if (text && parse_choice("off|on", text, &on, err))
			return err->status;
		*(bool *)field = on;
		return 0;
	case NUMBER:
		return cyc_parse_integer(text, option->min, option->max, field, err);
	case DURATION:
		return cyc_parse_duration(text, field, err);
	case FREQUENCY:
		return cyc_parse_frequency(text, field, err);
	case PERCENT:
		if (cyc_parse_percent(text, field, err))
			return err->status;
		return *(double *)field > 1 ? cyc_fail(err, CYC_INVALID, "'%s' is above 100%%", text) : 0;
	case CHOICE:
		return parse_choice(option->value, text, field, err);
	case STUBS:
		return parse_stub(text, field, err);
	case NAMES:
		if (names->count == SIM_MAX_NAMES)
			return cyc_fail(err, CYC_INVALID, "it can be given %d times at most", SIM_MAX_NAMES);
		names->items[names->count++] = text;
		return 0;
	default:
		*(const char **)field = text;
		return 0;
	}
}

static const struct option *find(const struct option *options, size_t count, struct cyc_nearest *name)
{
	for (const struct option *option = options; option < options + count; option++) {
		if (option->type == HEADING)
			continue;
		if (!strcmp(option->name, name->typed))
			return option;
		cyc_nearest_offer(name, option->name);
	}
	return NULL;
}

/* Takes one option and its value from *argv. *for_board is set if it went into config. */
static int parse_option(struct sim_options *options, struct sim_config *config, char ***argv, bool *for_board,
			struct cyc_error *err)
{
	static const struct option general[] = {
		{ "truth", TEXT, "", offsetof(struct sim_options, truth), 0, 0, "" },
		{ "control", TEXT, "", offsetof(struct sim_options, control), 0, 0, "" },
		{ "board", NUMBER, "", offsetof(struct sim_options, control_board), 0, SIM_MAX_BOARDS - 1,
		  "" },
		{ "help", FLAG, "", offsetof(struct sim_options, help), 0, 0, "" },
		{ "version", FLAG, "", offsetof(struct sim_options, version), 0, 0, "" },
	};
	const char *word = strcmp(**argv, "-h") ? **argv + strspn(**argv, "-") : "help";
	const char *value = strchr(word, '=');
	char name[64];
	struct cyc_nearest nearest = { .typed = name };
	char *base = (char *)options;

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "="), word);
	const struct option *option = find(general, CYC_COUNT(general), &nearest);

	if (!option) {
		option = find(table, CYC_COUNT(table), &nearest);
		base = (char *)config;
		*for_board = true;
	}
	if (!option && nearest.best)
		return cyc_fail(err, CYC_INVALID, "unknown option %s; did you mean --%s?", **argv,
				nearest.best);
	if (!option)
		return cyc_fail(err, CYC_INVALID, "unknown option %s; see cyccnt-sim --help", **argv);
	if (value)
		value++;
	else if (option->type != FLAG && !(value = *++*argv))
		return cyc_fail(err, CYC_INVALID, "--%s needs a value", name);
	if (parse_value(option, value, base + option->offset, err)) {
		cyc_error_prefix(err, "--%s: ", name);
		return err->status;
	}
	return 0;
}

static int add_board(struct sim_options *options, const struct sim_config *given, const char *elf,
		     struct cyc_error *err)
{
	if (options->board_count == SIM_MAX_BOARDS)
		return cyc_fail(err, CYC_INVALID, "the rig holds %d boards at most", SIM_MAX_BOARDS);

	struct sim_config *config = &options->boards[options->board_count];

	*config = *given;
	config->elf = elf;
	config->index = options->board_count++;
	if (config->packet_size == SIM_UNSET)
		config->packet_size = config->probe == SIM_CMSIS_DAP_V1 ? 64 : 512;
	if (!config->stlink_firmware)
		config->stlink_firmware = config->probe == SIM_STLINK_V3 ? 15 : 45;
	if (config->reset_wipes == SIM_UNSET)
		config->reset_wipes = config->reset_at_halt ? SIM_WIPE_UNITS : SIM_WIPE_NONE;
	return sim_chip_complete(config, err);
}

int sim_options_parse(struct sim_options *options, char **argv, struct cyc_error *err)
{
	struct sim_config config = defaults;
	bool dangling = false;

	for (argv++; *argv && strcmp(*argv, "--") != 0; argv++) {
		bool is_image = **argv != '-';

		if (is_image ? add_board(options, &config, *argv, err)
			     : parse_option(options, &config, &argv, &dangling, err))
			return err->status;
		dangling &= !is_image;
	}
	if (options->help || options->version || options->control)
		return 0;
	if (!options->board_count || !argv[0] || !argv[1])
		return cyc_fail(
			err, CYC_INVALID,
			"an image and a command are needed, as in: cyccnt-sim demo.elf -- cyccnt info");
	if (dangling)
		return cyc_fail(err, CYC_INVALID, "a board's options go before its image");
	options->command = argv + 1;
	return 0;
}
