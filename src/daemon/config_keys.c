/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each key of the configuration means. */
#include "daemon/config.h"

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "image/data/variable.h"
#include "report/gate/budget.h"

#include <ctype.h>
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define SLOWEST_CLOCK_HZ 1000

struct scope {
	struct cyc_config *config;
	struct cyc_board_config *board;
};

struct key {
	const char *name;
	bool of_daemon;
	bool is_list;
	bool repeats; /* as a list does, but a comma is part of its value */
	int (*set)(struct scope scope, const char *value, struct cyc_error *err);
	int (*set_probe)(struct cyc_probe_options *options, const char *value, struct cyc_error *err);
};

static int set_path(const struct cyc_config *config, char **field, const char *value, struct cyc_error *err)
{
	char *path;

	if (asprintf(&path, "%s%s", *value == '/' ? "" : config->folder, value) < 0)
		return cyc_fail_memory(err);
	free(*field);
	*field = path;
	return 0;
}

static int set_listen(struct scope scope, const char *value, struct cyc_error *err)
{
	return cyc_address_parse(value, &scope.config->listen, err);
}

static int set_data_dir(struct scope scope, const char *value, struct cyc_error *err)
{
	return set_path(scope.config, &scope.config->data_dir, value, err);
}

static int set_token_file(struct scope scope, const char *value, struct cyc_error *err)
{
	return set_path(scope.config, &scope.config->token_file, value, err);
}

static int set_group(struct scope scope, const char *value, struct cyc_error *err)
{
	/* Only the main thread reads a configuration. */
	const struct group *group = getgrnam(value);

	if (!group)
		return cyc_fail(err, CYC_INVALID, "this host has no group '%s'; 'getent group' lists them",
				value);
	scope.config->access.has_group = true;
	scope.config->access.group = group->gr_gid;
	free(scope.config->group);
	scope.config->group = strdup(value);
	return scope.config->group ? 0 : cyc_fail_memory(err);
}

static int set_retention(struct scope scope, const char *value, struct cyc_error *err)
{
	const int status = cyc_parse_duration(value, &scope.config->retention_ns, err);

	/* Seven seconds in place of seven days would erase the history. */
	if (!status &&
	    (!isalpha((unsigned char)value[strlen(value) - 1]) || scope.config->retention_ns < CYC_NS_PER_S))
		return cyc_fail(err, CYC_INVALID, "'%s' must be a second or more, with its unit, as in 7d",
				value);
	return status;
}

static int add_elf(struct scope scope, const char *value, struct cyc_error *err)
{
	if (scope.board->elf_count == CYC_IMAGE_MAX_FILES)
		return cyc_fail(err, CYC_INVALID, "at most %d files", CYC_IMAGE_MAX_FILES);
	return set_path(scope.config, &scope.board->elves[scope.board->elf_count++], value, err);
}

static int set_offset(struct scope scope, const char *value, struct cyc_error *err)
{
	return cyc_parse_offset(value, &scope.board->offset, err);
}

static int set_clock(struct scope scope, const char *value, struct cyc_error *err)
{
	const int status = cyc_parse_frequency(value, &scope.board->clock_hz, err);

	if (!status && scope.board->clock_hz < SLOWEST_CLOCK_HZ)
		return cyc_fail(err, CYC_INVALID,
				"'%s' is too slow for a core; a bare number is hertz, so write 168MHz",
				value);
	return status;
}

static int set_rate(struct scope scope, const char *value, struct cyc_error *err)
{
	scope.board->rate_hz = 0;
	if (strcmp(value, "0") == 0 || strcasecmp(value, "off") == 0)
		return 0;

	const int status = cyc_parse_frequency(value, &scope.board->rate_hz, err);

	if (!status && scope.board->rate_hz > CYC_MAX_RATE_HZ)
		return cyc_fail(err, CYC_INVALID, "'%s' is more than a million samples a second", value);
	return status;
}

static int set_allow_halt(struct scope scope, const char *value, struct cyc_error *err)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < CYC_COUNT(words); i++) {
		if (strcasecmp(value, words[i]) == 0) {
			scope.board->allow_halt = i % 2;
			return 0;
		}
	}
	return cyc_fail(err, CYC_INVALID, "'%s' is neither yes nor no", value);
}

static int set_method(struct scope scope, const char *value, struct cyc_error *err)
{
	struct cyc_request request = { 0 };
	char name[32];

	cyc_text_copy(name, sizeof(name), value);
	for (char *c = name; *c; c++)
		*c = (char)tolower((unsigned char)*c);

	const int status = cyc_request_set_method(&request, name, err);

	scope.board->method = request.method;
	return status;
}

static int find_or_add_timed(struct cyc_board_config *board, const char *what, bool is_period,
			     struct cyc_timed **timed, struct cyc_error *err)
{
	for (*timed = board->timed; *timed < board->timed + board->timed_count; ++*timed) {
		if (strcmp((*timed)->what, what) == 0 && (*timed)->is_period == is_period)
			return 0;
	}
	if (board->timed_count == CYC_MAX_SITES)
		return cyc_fail(err, CYC_INVALID, "a board can time at most %d functions and interrupts",
				CYC_MAX_SITES);
	(*timed)->what = strdup(what);
	if (!(*timed)->what)
		return cyc_fail_memory(err);
	(*timed)->is_irq = (*timed)->is_period = is_period;
	board->timed_count++;
	return 0;
}

static int add_measure(struct scope scope, const char *value, struct cyc_error *err)
{
	struct cyc_timed *timed;

	return find_or_add_timed(scope.board, value, false, &timed, err);
}

static int add_irq(struct scope scope, const char *value, struct cyc_error *err)
{
	struct cyc_timed *timed;
	const int status = find_or_add_timed(scope.board, value, false, &timed, err);

	if (!status)
		timed->is_irq = true;
	return status;
}

static int add_watch(struct scope scope, const char *value, struct cyc_error *err)
{
	struct cyc_board_config *board = scope.board;

	for (size_t i = 0; i < board->watched_count; i++)
		if (strcmp(board->watched[i], value) == 0)
			return 0;
	if (board->watched_count == CYC_MAX_SITES || strlen(value) > CYC_EXPRESSION_MAX)
		return cyc_fail(err, CYC_INVALID,
				"a board can watch at most %d variables, each of up to %d characters",
				CYC_MAX_SITES, CYC_EXPRESSION_MAX);
	if (!(board->watched[board->watched_count] = strdup(value)))
		return cyc_fail_memory(err);
	board->watched_count++;
	return 0;
}

static int add_budget(struct scope scope, const char *value, struct cyc_error *err)
{
	struct cyc_budgets budgets = { 0 };
	struct cyc_timed *timed = NULL;
	int status = cyc_budgets_add(&budgets, value, err);
	struct cyc_budget *budget = budgets.items;

	if (!status &&
	    (budget->statistic != CYC_STAT_MAX || budget->group != CYC_GROUP_ALL ||
	     (budget->series != CYC_IRQ_DURATION && budget->series != CYC_IRQ_PERIOD) || !budget->limit))
		status = cyc_fail(err, CYC_INVALID,
				  "the daemon judges each call, so a budget here is NAME:max<=LIMIT, above "
				  "0; or for an interrupt, NAME:period.max<=LIMIT");
	if (!status && budget->names_series)
		status = add_irq(scope, budget->name, err);
	if (!status)
		status = find_or_add_timed(scope.board, budget->name, budget->series == CYC_IRQ_PERIOD,
					   &timed, err);
	if (!status) {
		timed->budget = budget->limit;
		timed->budget_in_ns = budget->in_time;
		free(timed->budget_text);
		timed->budget_text = budget->text;
		budget->text = NULL;
	}
	cyc_budgets_release(&budgets);
	return status;
}

static int add_openocd_config(struct scope scope, const char *value, struct cyc_error *err)
{
	struct cyc_probe_options *probe = &scope.board->probe;
	char *path = NULL;

	if (probe->openocd_config_count == CYC_MAX_OPENOCD_CONFIGS)
		return cyc_fail(err, CYC_INVALID, "at most %d files", CYC_MAX_OPENOCD_CONFIGS);

	const int status = set_path(scope.config, &path, value, err);

	if (status)
		return status;
	/* What is not beside the configuration is OpenOCD's own, as board/st_nucleo_f4.cfg. */
	if (access(path, F_OK) != 0)
		memmove(path, value, strlen(value) + 1);
	probe->openocd_configs[probe->openocd_config_count++] = path;
	return 0;
}

static const struct key keys[] = {
	{ "listen", .of_daemon = true, .set = set_listen },
	{ "data_dir", .of_daemon = true, .set = set_data_dir },
	{ "retention", .of_daemon = true, .set = set_retention },
	{ "token_file", .of_daemon = true, .set = set_token_file },
	{ "group", .of_daemon = true, .set = set_group },
	{ "probe", .set_probe = cyc_probe_set_selector },
	{ "usb_path", .set_probe = cyc_probe_set_usb_path },
	{ "core", .set_probe = cyc_probe_set_core },
	{ "ap", .set_probe = cyc_probe_set_ap },
	{ "speed", .set_probe = cyc_probe_set_speed },
	{ "swo", .set_probe = cyc_probe_set_swo },
	{ "openocd_config", .is_list = true, .set = add_openocd_config },
	{ "elf", .repeats = true, .set = add_elf },
	{ "offset", .set = set_offset },
	{ "clock", .set = set_clock },
	{ "rate", .set = set_rate },
	{ "measure", .is_list = true, .set = add_measure },
	{ "budget", .is_list = true, .set = add_budget },
	{ "irq", .is_list = true, .set = add_irq },
	{ "watch", .is_list = true, .set = add_watch },
	{ "method", .set = set_method },
	{ "allow_halt", .set = set_allow_halt },
};

static const struct key *find_key(const char *name)
{
	for (size_t i = 0; i < CYC_COUNT(keys); i++) {
		if (strcmp(keys[i].name, name) == 0)
			return &keys[i];
	}
	return NULL;
}

bool cyc_config_is_daemon_key(const char *key)
{
	return find_key(key) && find_key(key)->of_daemon;
}

bool cyc_config_key_repeats(const char *key)
{
	return find_key(key) && (find_key(key)->is_list || find_key(key)->repeats);
}

static int refuse_key(const char *name, bool of_daemon, struct cyc_error *err)
{
	struct cyc_nearest nearest = { .typed = name };
	const char *separator = "";

	for (size_t i = 0; i < CYC_COUNT(keys); i++)
		cyc_nearest_offer(&nearest, keys[i].name);
	if (nearest.best)
		return cyc_fail(err, CYC_INVALID, "unknown key '%s'; did you mean '%s'?", name, nearest.best);
	cyc_error_set(err, CYC_INVALID, "unknown key '%s'; the keys here are ", name);
	for (size_t i = 0; i < CYC_COUNT(keys); i++) {
		if (keys[i].of_daemon == of_daemon) {
			cyc_error_append(err, "%s%s", separator, keys[i].name);
			separator = ", ";
		}
	}
	return CYC_INVALID;
}

/* Ends the first item of a list, and returns the rest or NULL. A C++ name has commas inside brackets, and a
 * limit has them as in 1,200. */
static char *cut_item(char *list)
{
	bool in_limit = false;
	int depth = 0;

	for (char *c = list; *c; c++) {
		const bool compares = c[1] == '=' || (c > list && c[-1] == '-');

		depth += (*c == '(' || (*c == '<' && !compares)) - (*c == ')' || (*c == '>' && !compares));
		in_limit |= *c == '<' && c[1] == '=';
		if (*c == ',' && depth <= 0 && !(in_limit && strspn(c + 1, "0123456789") == 3)) {
			*c = '\0';
			return c + 1;
		}
	}
	return NULL;
}

/* Word processors turn quotes into curly ones. */
static char *unquote(char *value)
{
	static const char *const quotes[] = { "\"", "'", "\u201c", "\u201d", "\u2018", "\u2019" };

	value = cyc_text_trim(value);
	for (size_t i = 0; i < CYC_COUNT(quotes); i++) {
		const size_t size = strlen(quotes[i]);
		const size_t length = strlen(value);

		if (strncmp(value, quotes[i], size) == 0)
			value += size;
		if (strlen(value) >= size && length && strcmp(value + strlen(value) - size, quotes[i]) == 0)
			value[strlen(value) - size] = '\0';
	}
	return cyc_text_trim(value);
}

static int set_key(const struct key *key, struct scope scope, char *value, struct cyc_error *err)
{
	int status = 0;

	for (char *rest; !status && value; value = rest) {
		rest = key->is_list ? cut_item(value) : NULL;

		const char *item = unquote(value);

		if (*item)
			status = key->set ? key->set(scope, item, err)
					  : key->set_probe(&scope.board->probe, item, err);
		else if (!key->is_list)
			status = cyc_fail(err, CYC_INVALID, "it has no value");
	}
	return status;
}

int cyc_config_set(struct cyc_config *config, struct cyc_board_config *board, const char *key, char *value,
		   struct cyc_error *err)
{
	const struct key *known = find_key(key);

	if (!known)
		return refuse_key(key, !board, err);
	if (known->of_daemon != !board)
		return cyc_fail(err, CYC_INVALID, "'%s' belongs under %s", key,
				known->of_daemon ? "[daemon]" : "a heading such as [board motor]");

	const int status = set_key(known, (struct scope){ config, board }, value, err);

	if (status)
		cyc_error_prefix(err, "%s: ", key);
	return status;
}
