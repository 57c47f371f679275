/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "suite.h"

#include "base/array.h"
#include "measure/choose.h"
#include "result/names.h"

#include <stdio.h>
#include <string.h>

/* A situation is a list of words, and so are the methods. */
static const struct {
	const char *situation, *methods;
} choices[] = {
	{ "", "halt" },
	{ "no-halt", "poll" },
	{ "swo fit", "trace" },
	{ "fit", "halt" },
	{ "swo", "poll" },
	{ "pwm", "poll" },
	{ "pwm swo fit", "trace" },
	{ "pwm insist", "halt" },
	{ "pwm reset", "" },
	{ "stacks", "halt" },
	{ "stacks pwm", "" },
	{ "stacks swo", "" },
	{ "stacks pwm insist", "halt" },
	{ "irq pwm", "sample" },
	{ "irq swo reset", "" },
	{ "background pwm", "poll" },
	{ "swo no-halt", "poll" },
	{ "swo fit reset", "" },
	{ "swo fit insist", "halt" },
	{ "irq", "halt" },
	{ "irq swo", "trace" },
	{ "irq no-halt", "sample" },
	{ "irq swo m0", "sample" },
	{ "no-halt handlers", "sample" },
	{ "handlers", "halt" },
	{ "swo fit handlers", "trace" },
	{ "swo hopeless", "trace" },
	{ "background irq", "sample halt" },
	{ "background", "poll halt" },
	{ "background swo fit", "trace poll" },
	{ "background swo fit no-halt", "trace poll" },
	{ "background insist", "halt" },
};

START_TEST(each_situation_gets_its_methods)
{
	const char *words = choices[_i].situation;
	struct cyc_request request = cyc_request_make(strstr(words, "irq") ? CYC_JOB_IRQ : CYC_JOB_MEASURE);
	const struct cyc_choice_facts facts = { .is_background = strstr(words, "background"),
						.has_swo = strstr(words, "swo"),
						.has_live_pwm = strstr(words, "pwm"),
						.has_trace = !strstr(words, "m0"),
						.sites_sample = strstr(words, "handlers"),
						.is_hopeless = strstr(words, "hopeless"),
						.sites_trace = strstr(words, "fit") };
	char methods[64] = "";

	if (strstr(words, "stacks"))
		request = (struct cyc_request){ .kind = CYC_JOB_SAMPLE, .sample.stacks = true };
	request.no_halt = strstr(words, "no-halt");
	request.reset = strstr(words, "reset");
	request.method = strstr(words, "insist") ? CYC_METHOD_HALT : CYC_METHOD_AUTO;

	const struct cyc_choice choice = cyc_choose(&request, &facts);

	for (size_t i = 0; i < choice.count; i++)
		snprintf(methods + strlen(methods), 16, "%s%s", i ? " " : "",
			 cyc_method_name(choice.methods[i]));
	ck_assert_str_eq(methods, choices[_i].methods);
}
END_TEST

CYC_SUITE(choose)
{
	tcase_add_loop_test(tests, each_situation_gets_its_methods, 0, CYC_COUNT(choices));
}
