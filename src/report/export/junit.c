/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A test case for each timing, interrupt and budget, and one for the run as a whole. */
#include "report/report.h"

#include "base/clock.h"

#include <string.h>

static void put_text(FILE *out, const char *text)
{
	for (; *text; text++) {
		/* XML has no way to write U+FFFE and U+FFFF. */
		if (strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0) {
			putc('?', out);
			text += 2;
		} else if (strchr("<>&\"'", *text)) {
			fprintf(out, "&#%d;", *text);
		} else {
			putc(*text, out);
		}
	}
}

/* problem is "failure", "error" or NULL. */
static void put_case(FILE *out, const char *class, const char *name, const char *problem, const char *text)
{
	fprintf(out, "    <testcase classname=\"cyccnt.%s\" name=\"", class);
	put_text(out, name);
	fputs("\">\n", out);
	if (problem) {
		fprintf(out, "      <%s message=\"", problem);
		put_text(out, text);
		fputs("\"/>\n", out);
	}
	fputs("      <system-out>", out);
	put_text(out, text);
	fputs("</system-out>\n    </testcase>\n", out);
}

static void put_series(FILE *out, const char *class, const char *name, const struct cyc_series *series,
		       bool measured)
{
	const struct cyc_stats stats = cyc_series_stats(series, CYC_GROUP_ALL);
	const struct cyc_phrase text = cyc_phrase(
		"%s: min %s, mean %s, max %s cycles; %s", cyc_phrase_count(stats.count, "call").text,
		cyc_format_count(stats.min).text, cyc_format_cycles(stats.mean).text,
		cyc_format_count(stats.max).text, cyc_phrase_accuracy(&stats).text);

	put_case(out, class, name, measured ? NULL : "error", stats.count ? text.text : "no call was timed");
}

/* A place that did not run is no error. */
static bool lacks_figure(const struct cyc_timing *timing)
{
	return timing->place <= CYC_PLACE_RAN && !cyc_series_size(&timing->series, CYC_GROUP_ALL);
}

static void put_cases(FILE *out, const struct cyc_result *result, const struct cyc_budgets *budgets)
{
	put_case(out, "run", "complete", result->incomplete.count ? "error" : NULL,
		 result->incomplete.count ? result->incomplete.items[0] : cyc_phrase_cost(result).text);
	for (size_t i = 0; i < result->timings.count; i++) {
		const struct cyc_timing *timing = &result->timings.items[i];

		put_series(out, timing->place ? "masked" : "timing", timing->name, &timing->series,
			   !lacks_figure(timing));
	}
	for (size_t i = 0; i < result->irqs.count; i++) {
		const struct cyc_irq *irq = &result->irqs.items[i];

		put_series(out, "irq", irq->name, &irq->series[CYC_IRQ_DURATION], cyc_irq_count(irq));
	}
	for (size_t i = 0; i < budgets->count; i++) {
		const struct cyc_budget *budget = &budgets->items[i];
		char text[sizeof(budget->finding.text) + 16];

		snprintf(text, sizeof(text), "%s: %s", cyc_verdict_name(budget->verdict),
			 budget->finding.text);
		put_case(out, "budget", budget->text, budget->verdict == CYC_VERDICT_MET ? NULL : "failure",
			 text);
	}
}

static int write_junit(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	const struct cyc_result *result = report->result;
	const struct cyc_budgets none = { 0 };
	const struct cyc_budgets *budgets = report->budgets ? report->budgets : &none;
	size_t errors = result->incomplete.count > 0;

	(void)err;
	for (size_t i = 0; i < result->timings.count; i++)
		errors += lacks_figure(&result->timings.items[i]);
	for (size_t i = 0; i < result->irqs.count; i++)
		errors += !cyc_irq_count(&result->irqs.items[i]);
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"", out);
	put_text(out, result->label ? result->label : "cyccnt");
	fprintf(out, "\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" time=\"%.3f\">\n",
		1 + result->timings.count + result->irqs.count + budgets->count, cyc_budgets_failed(budgets),
		errors, cyc_seconds(result->progress.ns));
	put_cases(out, result, budgets);
	fputs("  </testsuite>\n</testsuites>\n", out);
	return 0;
}

const struct cyc_format cyc_format_junit = {
	.name = "junit",
	.endings = (const char *const[]){ ".xml", ".junit", NULL },
	.media_type = "application/xml",
	.write = write_junit,
};
