/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads budgets. budget_judge.c holds them against a result. */
#include "report/gate/budget.h"

#include "base/file.h"
#include "base/text.h"
#include "result/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define FILE_MAX (1 << 20)
#define TEXT_MAX 8192
#define EXAMPLE "write NAME:STAT<=LIMIT, such as 'pid_step:max<=50us'"
#define DIGITS "0123456789"

/* Steps over "word." */
static bool take_prefix(const char **text, const char *word)
{
	const size_t length = strlen(word);
	const bool found = strncasecmp(*text, word, length) == 0 && (*text)[length] == '.';

	*text += found ? length + 1 : 0;
	return found;
}

static bool parse_quantile(const char *text, double *quantile)
{
	char *end;

	if (strcasecmp(text, "median") == 0)
		text = "p50";
	if (tolower((unsigned char)*text) != 'p' || text[1 + strspn(text + 1, DIGITS ".")])
		return false;
	*quantile = strtod(text + 1, &end) / 100;
	return !*end && *quantile > 0 && *quantile <= 1;
}

static int parse_statistic(struct cyc_budget *budget, const char *whole, struct cyc_error *err)
{
	const char *text = whole;

	for (enum cyc_irq_series series = 0; !budget->names_series && series < CYC_IRQ_SERIES_COUNT;
	     series++) {
		budget->names_series = take_prefix(&text, cyc_irq_series_name(series));
		budget->series = budget->names_series ? series : CYC_IRQ_DURATION;
	}
	budget->group = take_prefix(&text, "clean") ? CYC_GROUP_CLEAN : CYC_GROUP_ALL;
	if (strcasecmp(text, "min") == 0)
		budget->statistic = CYC_STAT_MIN;
	else if (strcasecmp(text, "mean") == 0)
		budget->statistic = CYC_STAT_MEAN;
	else if (strcasecmp(text, "max") == 0)
		budget->statistic = CYC_STAT_MAX;
	else if (strcasecmp(whole, "share") == 0)
		budget->statistic = CYC_STAT_SHARE;
	else if (parse_quantile(text, &budget->quantile))
		budget->statistic = CYC_STAT_QUANTILE;
	else
		return cyc_fail(err, CYC_INVALID,
				"'%s' is not min, median, mean, max, a percentile such as p99, or share",
				whole);
	return 0;
}

/* Takes the marks out of 1,200 and 1_200 and 1 200. */
static void drop_thousands_marks(char *text)
{
	const size_t lead = strspn(text, DIGITS);
	char *at = text + lead;

	while (lead && lead <= 3 && *text != '0' && *at && strchr(",_' ", *at) &&
	       strspn(at + 1, DIGITS) == 3) {
		memmove(at, at + 1, strlen(at));
		at += 3;
	}
}

static int parse_limit(struct cyc_budget *budget, char *text, struct cyc_error *err)
{
	if (budget->statistic == CYC_STAT_SHARE)
		return strchr(text, '%')
			       ? cyc_parse_percent(text, &budget->share, err)
			       : cyc_fail(err, CYC_INVALID, "a share needs a percent sign, as in 25%%");

	char *unit = text + strspn(text, DIGITS ".,_' ");
	const bool in_cycles = !*unit || strcasecmp(unit, "cycles") == 0 || strcasecmp(unit, "cycle") == 0;

	if (in_cycles) {
		*unit = '\0';
		drop_thousands_marks(text);
		return cyc_parse_integer(cyc_text_trim(text), 0, UINT64_MAX, &budget->limit, err);
	}
	/* As minutes, "5m" or "5M" would be a limit that nothing ever exceeds. */
	if (strcasecmp(unit, "m") == 0 || strcasecmp(unit, "k") == 0 || strchr(text, ','))
		return cyc_fail(err, CYC_INVALID,
				"'%s' is unclear; write cycles in full, or a time such as 1.5ms", text);
	budget->in_time = true;
	return cyc_parse_duration(text, &budget->limit, err);
}

int cyc_budget_parse_limit(const char *text, uint64_t *limit, bool *in_time, struct cyc_error *err)
{
	struct cyc_budget budget = { .statistic = CYC_STAT_MAX };
	char *copy = strdup(text);
	const int status = copy ? parse_limit(&budget, copy, err) : cyc_fail_memory(err);

	free(copy);
	*limit = budget.limit;
	*in_time = budget.in_time;
	return status;
}

static char *find_last(char *text, const char *part)
{
	char *last = NULL;

	for (char *at = text; (at = strstr(at, part)); at++)
		last = at;
	return last;
}

/* From the right, since a name may hold both ':' and '<='. */
static int parse(struct cyc_budget *budget, char *text, struct cyc_error *err)
{
	const char *typeset = find_last(text, "≤");
	const char *sign = typeset && !strstr(typeset, "<=") ? "≤" : "<=";
	char *at_sign = find_last(text, sign);

	if (strlen(text) > TEXT_MAX)
		return cyc_fail(err, CYC_INVALID, "it is longer than the limit of %d bytes", TEXT_MAX);
	if (!at_sign)
		return cyc_fail(err, CYC_INVALID, "'<=' is missing; " EXAMPLE);
	*at_sign = '\0';

	char *colon = strrchr(text, ':');

	if (!colon)
		return cyc_fail(err, CYC_INVALID, "the statistic is missing; " EXAMPLE);
	*colon = '\0';

	const char *name = cyc_text_clean(cyc_text_trim(text));
	const char *statistic = cyc_text_trim(colon + 1);
	char *limit = cyc_text_trim(at_sign + strlen(sign));

	if (!*name || !*limit)
		return cyc_fail(err, CYC_INVALID, "the %s is missing; " EXAMPLE, *name ? "limit" : "name");
	if (asprintf(&budget->text, "%s:%s<=%s", name, statistic, limit) < 0)
		budget->text = NULL;
	budget->name = strdup(name);
	if (!budget->text || !budget->name)
		return cyc_fail_memory(err);
	cyc_text_clean(budget->text);

	const int status = parse_statistic(budget, statistic, err);

	return status ? status : parse_limit(budget, limit, err);
}

int cyc_budgets_add(struct cyc_budgets *budgets, const char *text, struct cyc_error *err)
{
	struct cyc_budget budget = { .verdict = CYC_VERDICT_UNMEASURED };
	char *copy = strdup(text);
	int status = copy ? parse(&budget, copy, err) : cyc_fail_memory(err);
	struct cyc_budget *added = status ? NULL : cyc_array_push(budgets);

	free(copy);
	if (added) {
		*added = budget;
		return 0;
	}
	free(budget.text);
	free(budget.name);
	if (!status)
		status = cyc_fail_memory(err);
	cyc_error_prefix(err, "'%.200s': ", text);
	return status;
}

/* Cuts off a comment, and the quotes that a budget needed in the shell. */
static char *bare_line(char *line)
{
	for (char *at = line; (at = strchr(at, '#')); at++) {
		if (at == line || isspace((unsigned char)at[-1])) {
			*at = '\0';
			break;
		}
	}
	line = cyc_text_trim(line);

	const size_t length = strlen(line);

	if (length < 2 || !strchr("'\"", *line) || line[length - 1] != *line)
		return line;
	line[length - 1] = '\0';
	return line + 1;
}

static int add_lines(struct cyc_budgets *budgets, const struct cyc_file *file, struct cyc_error *err)
{
	const size_t before = budgets->count;
	char *rest = file->bytes;

	if (strlen(file->bytes) != file->size)
		return cyc_fail(err, CYC_INVALID, "it is not a text file");
	for (size_t number = 1; rest; number++) {
		const char *line = bare_line(strsep(&rest, "\n"));
		const int status = *line ? cyc_budgets_add(budgets, line, err) : 0;

		if (status) {
			cyc_error_prefix(err, "line %zu: ", number);
			return status;
		}
	}
	if (budgets->count == before)
		return cyc_fail(err, CYC_INVALID, "it holds no budget; " EXAMPLE);
	return 0;
}

int cyc_budgets_read(struct cyc_budgets *budgets, const char *path, struct cyc_error *err)
{
	struct cyc_file file;
	int status = cyc_file_read(path, FILE_MAX, &file, err);

	if (status)
		return status;
	status = cyc_file_as_text(&file, err);
	if (!status)
		status = add_lines(budgets, &file, err);
	if (status)
		cyc_error_prefix(err, "%s: ", path);
	free(file.bytes);
	return status;
}

void cyc_budgets_release(struct cyc_budgets *budgets)
{
	for (size_t i = 0; i < budgets->count; i++) {
		free(budgets->items[i].text);
		free(budgets->items[i].name);
	}
	free(budgets->items);
	*budgets = (struct cyc_budgets){ 0 };
}
