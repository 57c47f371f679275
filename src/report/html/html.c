/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The HTML report: the JSON format, the data of the pictures, and the text report for where scripts are off.
 */
#include "report/html/html.h"

#include "report/masked.h"
#include "report/variables.h"
#include "result/names.h"

#include <stdlib.h>

extern const struct cyc_format cyc_format_json, cyc_format_text;

/* Previews of mail and the artifact viewers of CI servers run no scripts. The script removes this. */
static int write_plain(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	char *text = NULL;
	size_t size;
	FILE *memory = open_memstream(&text, &size);

	if (!memory)
		return cyc_fail_memory(err);

	int status = cyc_format_text.write(report, memory, err);

	if (fclose(memory) != 0 && !status)
		status = cyc_fail_memory(err);
	if (!status) {
		fputs("<pre id=\"plain\">\n", out);
		cyc_html_text(out, text);
		fputs("\nOpen this file in a browser that runs scripts to see the charts.</pre>\n", out);
	}
	free(text);
	return status;
}

static int write_drawing(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	struct cyc_json json = { .out = out };

	cyc_json_open_flat(&json, NULL, '{');
	cyc_json_string(&json, "clock", cyc_phrase_clock(report->result).text);
	cyc_json_string(&json, "cost", cyc_phrase_cost(report->result).text);
	cyc_json_open(&json, "causes", '{');
	for (enum cyc_drop_cause cause = 0; cause < CYC_DROP_CAUSE_COUNT; cause++)
		cyc_json_string(&json, cyc_drop_cause_name(cause),
				cyc_result_has_places(report->result) ? cyc_masked_drop_text(cause)
								      : cyc_drop_cause_text(cause));
	cyc_json_close(&json, '}');
	cyc_html_charts(&json, report->result);
	cyc_variables_plots(&json, &report->result->values);

	const int status = cyc_html_profile(&json, report, err);

	cyc_json_close(&json, '}');
	return status;
}

static int write_html(const struct cyc_report *report, FILE *out, struct cyc_error *err)
{
	const struct cyc_result *result = report->result;
	const struct cyc_report brief = { .result = result,
					  .budgets = report->budgets,
					  .board = report->board,
					  .ended_ns = report->ended_ns,
					  .without_calls = true };
	const char *image =
		result->image ? cyc_path_tail(cyc_image_info(result->image)->name) : "cyccnt report";

	cyc_html_begin(out, CYC_HTML_REPORT, result->label ? result->label : image);

	int status = write_plain(&brief, out, err);

	/* The JSON writer escapes '<', so no name can end these elements. */
	fputs("<script type=\"application/json\" id=\"result\">", out);
	if (!status)
		status = cyc_format_json.write(&brief, out, err);
	fputs("</script>\n<script type=\"application/json\" id=\"drawing\">", out);
	if (!status)
		status = write_drawing(report, out, err);
	fputs("</script>\n", out);
	cyc_html_end(out, CYC_HTML_REPORT);
	return status;
}

const struct cyc_format cyc_format_html = {
	.name = "html",
	.endings = (const char *const[]){ ".html", ".htm", NULL },
	.media_type = "text/html; charset=utf-8",
	.write = write_html,
};
