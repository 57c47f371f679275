/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What people type: values, command lines and budgets. */
#include "fuzz.h"

#include "ascend/number.h"
#include "ascend/soc.h"
#include "base/base64.h"
#include "base/units.h"
#include "cli/commands.h"
#include "daemon/config.h"
#include "probe/openocd/link.h"
#include "report/gate/budget.h"
#include "sim/config.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WORDS_MAX 100

/* What is printed must read back as the same, to its four digits. */
static bool reads_back(int (*parse)(const char *, uint64_t *, struct cyc_error *), struct cyc_label label,
		       uint64_t value)
{
	uint64_t again;

	fuzz_must(parse(label.text, &again, &fuzz_err));
	return fabs((double)again - (double)value) <= (double)value * 6e-4;
}

static bool units(struct cyc_file input)
{
	const uint64_t largest = UINT64_C(3000000000000000000);
	const char *text = input.bytes;
	uint64_t ns, hz, whole, again;
	uint32_t offset;
	double share;
	const bool is_duration = fuzz_took(cyc_parse_duration(text, &ns, &fuzz_err));
	const bool is_frequency = fuzz_took(cyc_parse_frequency(text, &hz, &fuzz_err));
	const bool is_whole = fuzz_took(cyc_parse_integer(text, 0, UINT64_MAX, &whole, &fuzz_err));

	if (is_duration && ns < largest)
		fuzz_require(reads_back(cyc_parse_duration, cyc_format_seconds((double)ns / 1e9), ns));
	if (is_frequency && hz < largest)
		fuzz_require(hz && reads_back(cyc_parse_frequency, cyc_format_frequency((double)hz), hz));
	if (is_whole) {
		fuzz_require(whole == strtoull(text, NULL, strpbrk(text, "xX") ? 16 : 10));
		fuzz_must(cyc_parse_cell(cyc_format_count(whole).text, &again, &fuzz_err));
		fuzz_require(again == whole);
	}
	if (fuzz_took(cyc_parse_offset(text, &offset, &fuzz_err)))
		fuzz_require(offset % 2 == 0);
	if (fuzz_took(cyc_parse_percent(text, &share, &fuzz_err)))
		fuzz_require(fabs(share * 100 - strtod(text, NULL)) <= share * 1e-9 + 1e-300);
	return is_duration || is_frequency || is_whole;
}

static bool base64(struct cyc_file input)
{
	char *text = cyc_base64_encode(input.bytes, input.size);
	struct cyc_file bytes = { 0 };

	fuzz_require(text);
	fuzz_must(cyc_base64_decode(text, &bytes, &fuzz_err));
	fuzz_require(bytes.size == input.size && memcmp(bytes.bytes, input.bytes, input.size) == 0);
	free(bytes.bytes);
	free(text);
	if (!fuzz_took(cyc_base64_decode(input.bytes, &bytes, &fuzz_err)))
		return false;
	fuzz_require(bytes.size <= input.size / 4 * 3 && !bytes.bytes[bytes.size]);
	free(bytes.bytes);
	return true;
}

static bool text_file(struct cyc_file input)
{
	struct cyc_file file;

	fuzz_must(cyc_file_read(fuzz_save("text", input.bytes, input.size), input.size, &file, &fuzz_err));

	const bool took = fuzz_took(cyc_file_as_text(&file, &fuzz_err));

	fuzz_require(!took || (!file.bytes[file.size] && !memchr(file.bytes, '\r', file.size)));
	fuzz_require(fuzz_is_clean(cyc_text_clean(cyc_text_trim(file.bytes))));
	free(file.bytes);
	return took;
}

static void seed_text_files(void)
{
	static const char little[] = "\xff\xfe"
				     "a\0\r\0\n\0\x3d\xd8\x00\xde";
	static const char big[] = "\0a\0b\0\r\0\xa0";

	fuzz_seed(little, sizeof(little) - 1);
	fuzz_seed(big, sizeof(big) - 1);
}

/* These only read: nothing is looked up or connected to. */
static bool address(struct cyc_file input)
{
	struct cyc_probe_options probe = { 0 };
	struct cyc_openocd_address peer;
	struct cyc_address first, second;
	bool took = fuzz_took(cyc_probe_set_selector(&probe, input.bytes, &fuzz_err));

	fuzz_require(!took || !*probe.id || strcmp(strchr(input.bytes, ':') + 1, probe.id) == 0);
	if (fuzz_took(cyc_probe_set_usb_path(&probe, input.bytes, &fuzz_err)))
		fuzz_require(strcmp(probe.usb_path, input.bytes) == 0);
	if (fuzz_took(cyc_openocd_parse_address(input.bytes, &peer, &fuzz_err)))
		fuzz_require(peer.port &&
			     (strstr(input.bytes, peer.host) || !strcmp(peer.host, "127.0.0.1")));
	if (fuzz_took(cyc_address_parse(input.bytes, &first, &fuzz_err))) {
		fuzz_must(cyc_address_parse(cyc_address_format(&first).text, &second, &fuzz_err));
		fuzz_require(!strcmp(cyc_address_format(&first).text, cyc_address_format(&second).text));
		took = true;
	}
	return took;
}

static bool budgets(struct cyc_file input)
{
	static struct cyc_result *result;
	struct cyc_budgets list = { 0 };
	const bool took =
		fuzz_took(cyc_budgets_read(&list, fuzz_save("budgets", input.bytes, input.size), &fuzz_err));
	const size_t count = took ? list.count : 0;

	result = result ? result : fuzz_result();
	/* The text that a report shows must mean the same budget. */
	for (size_t i = 0; i < count; i++) {
		fuzz_must(cyc_budgets_add(&list, list.items[i].text, &fuzz_err));

		const struct cyc_budget *first = &list.items[i], *second = &list.items[list.count - 1];

		fuzz_require(fuzz_is_clean(first->text) && strcmp(first->name, second->name) == 0);
		fuzz_require(first->limit == second->limit && first->in_time == second->in_time &&
			     first->statistic == second->statistic && first->share == second->share);
	}
	cyc_budgets_judge(&list, result);
	for (size_t i = 0; i < count; i++)
		fuzz_require(*list.items[i].finding.text &&
			     list.items[i].verdict == list.items[count + i].verdict);
	cyc_budgets_release(&list);
	return took;
}

/* A word a line. */
static void split(char *text, char **words)
{
	for (size_t i = 0; text && i < WORDS_MAX; i++)
		words[i] = strsep(&text, "\n");
}

static bool only_parsing, parsed;
static size_t parses;

__typeof__(cyc_options_parse) __real_cyc_options_parse, __wrap_cyc_options_parse;

/* Every command begins with this, and ends if it fails. */
int __wrap_cyc_options_parse(const struct cyc_command *command, const struct cyc_option_group *groups,
			     int argc, char **argv, struct cyc_operands *operands, struct cyc_error *err)
{
	const int status = __real_cyc_options_parse(command, groups, argc, argv, operands, err);

	parsed = !status;
	parses++;
	return status || !only_parsing ? status : cyc_fail(err, CYC_INVALID, "only the options were read");
}

int fuzz_command(char **argv, bool only_parse)
{
#define POINT_AT(name) &cyc_command_##name,
	static const struct cyc_command *const commands[] = { CYC_COMMANDS(POINT_AT) };
	int argc = 0;

	fuzz_require(argv[0]);
	while (argv[argc])
		argc++;
	only_parsing = only_parse;
	parsed = false;
	optind = 0;
	for (size_t i = 0; i < CYC_COUNT(commands); i++)
		if (strcmp(commands[i]->name, argv[0]) == 0)
			return commands[i]->run(commands[i], argc, argv, &fuzz_err);
	return cyc_fail(&fuzz_err, CYC_INVALID, "no such command");
}

/* A build in which the linker could not wrap the call would really run random commands. */
static void check_commands_stop(void)
{
#define NAME_OF(name) #name,
	char names[][16] = { CYC_COMMANDS(NAME_OF) }, option[] = "--no-such-option";

	for (size_t i = 0; i < CYC_COUNT(names); i++)
		fuzz_require(fuzz_command((char *[]){ names[i], option, NULL }, true) && parses == i + 1);
}

static bool command_line(struct cyc_file input)
{
	char *words[WORDS_MAX + 1] = { 0 };

	fuzz_confine(input);
	split(input.bytes, words);
	/* The help ends the program. */
	for (char **word = words; *word; word++)
		if (**word == '-' && ((*word)[1] == '-' ? (*word)[2] == 'h' : strchr(*word, 'h') != NULL))
			return false;
	fuzz_require(!fuzz_took(fuzz_command(words, true)));
	return parsed;
}

static bool soc(struct cyc_file input)
{
	const struct cyc_soc *found;
	const bool took = fuzz_took(cyc_soc_find(input.bytes, &found, &fuzz_err));

	fuzz_require(!took || found->hz);
	return took;
}

static bool sim_options(struct cyc_file input)
{
	static struct sim_options options;
	char *words[WORDS_MAX + 2] = { input.bytes };

	options = (struct sim_options){ 0 };
	split(input.bytes, words + 1);
	if (!fuzz_took(sim_options_parse(&options, words, &fuzz_err)))
		return false;
	for (const struct sim_config *board = options.boards; board < options.boards + options.board_count;
	     board++)
		fuzz_require(board->clock_hz && board->packet_size >= 64 && board->packet_count &&
			     board->fault <= 1);
	return true;
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long seeds are cut to the line
const struct fuzz_target fuzz_text_targets[] = {
	{ "units", units, 20000,
	  FUZZ_TEXTS("250ms", "1.5 s", "7d", "12\u00b5s", "168MHz", "400k", "0x8000", "-0x8000", "5%",
		     "1234567", "18446744073709551615") },
	{ "base64", base64, 5000, FUZZ_TEXTS("", "AA==", "Y3ljY250", "Y3lj\nY250IQ==") },
	{ "text-file", text_file, 2000, FUZZ_TEXTS("\xef\xbb\xbf one\r\ntwo\r\u00a0"), seed_text_files },
	{ "address", address, 20000,
	  FUZZ_TEXTS("127.0.0.1:9763", "[::1]:9763", "localhost", "9763", "cmsis-dap:E661",
		     "openocd:[::1]:6666", "1-4.2") },
	{ "budgets", budgets, 3000,
	  FUZZ_TEXTS("step:max<=50us\n# all\n'step:clean.p99 <= 1,200 cycles' # why\r\n", "main:share<=25%",
		     "a\u2264b:max\u22641", "SysTick:latency.mean\u22641 200\nA::operator<=:median<=1.5ms") },
	{ "command-line", command_line, 10000,
	  FUZZ_TEXTS(
		  "measure\n-n\n10\n--method=poll\n--timeout\n1s\n--freeze\ntimers\n-ea.elf\n--offset\n-"
		  "0x8000\nf",
		  "sample\n-t\n2s\n--rate=10k\n--stacks\n--task-var\nv\n--by\nline\n--limit\nall\n-o\na."
		  "cyc\n-oa.html",
		  "irq\n--trigger-write\n0x40013c10=1\n--swo\n2M\n--speed=4MHz\n--core\n1\n--ap\n0x2000\n6",
		  "info\n-p\njlink:1\n--usb-path\n1-4\n-f\na.cfg\n--clock\n168MHz\n--format\njson",
		  "top\n--budget\nf:max<=1\n--label\nx\n--wait\n5m\n--board\nb",
		  "decode\n--stream\n2\n--calls\nf\n--clock\n1M\n-",
		  "ascend\n--soc\nA2\n--stride\n16\n--force\nx",
		  "report\n--from\n1s\n--to\n2m\n--last\n1h\n--image\nab\nx",
		  "diff\n--max-regression\n5%\n-oa.md\na\nb", "lend\n-e\na\n--\ntrue",
		  "boards\n--token-file\nt", "probes", "setup"),
	  check_commands_stop },
	{ "ascend-soc", soc, 2000, FUZZ_TEXTS("A2", "Ascend910B3", "Atlas 800I A3", "dav-3510", "310P") },
	{ "sim-options", sim_options, 3000,
	  FUZZ_TEXTS("--probe\njlink\n--latency=1ms\n--fault\n0.2\n--core\nm33\n--watch\nf\na.elf\n--no-"
		     "serial=off\n"
		     "b.elf\n--\ntrue",
		     "--chip\nnrf52\n--clock\n64MHz\n--breakpoints\n2\n--packet-size\n64\na.elf\n--\ntrue",
		     "--stub\n0x40012000=0x2\n--stub=0x5ffffffc=4294967295\na.elf\n--\ntrue",
		     "--board\n1\n--control\nreset") },
	{ 0 },
};
// NOLINTEND(bugprone-suspicious-missing-comma)
