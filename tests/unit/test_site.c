/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "images.h"

#include "base/array.h"
#include "image/source.h"

#include <stdlib.h>
#include <string.h>

/* In names.elf. */
static const struct {
	const char *what, *symbol, *name, *note;
} found[] = {
	{ "pid_step", "pid_step.constprop.0", "pid_step", "" },
	{ " pid_step.constprop.0 ", "pid_step.constprop.0", "pid_step", "" },
	{ "mix", "mix.isra.0", "mix", "" },
	{ "tick", "tick.lto_priv.0", "tick", "" },
	{ "parse", "parse", "parse", "straight to parse.part.0" },
	{ "parse.cold", "parse.cold", "parse.cold", "only a part" },
	{ "flush", "flush.part.0", "flush.part.0", "only a part" },
	{ "also_kept", "also_kept", "also_kept", "also inlined in 1 place (uart_start)" },
	{ "Motor::step(int)", "_ZN5Motor4stepEi", "Motor::step(int)", "" },
	{ "step( float )", "_ZN5Motor4stepEf", "Motor::step(float)", "" },
	{ "stop", "_ZNK5Motor4stopEv", "Motor::stop", "" },
	{ "names.cpp:Motor::stop", "_ZNK5Motor4stopEv", "Motor::stop", "" },
	{ "_ZNK5Motor4stopEv", "_ZNK5Motor4stopEv", "Motor::stop", "" },
	{ "Motor::operator <<", "_ZN5MotorlsEi", "Motor::operator<<", "" },
	{ "dsp::scale<short>", "_ZN3dsp5scaleIsEET_S1_", "dsp::scale<short>", "" },
	{ "dsp::filter", "_ZN3dsp6filterILi4EEEvv", "dsp::filter<4>", "" },
	{ "hidden", "_ZN12_GLOBAL__N_16hiddenEv", "(anonymous namespace)::hidden", "" },
	{ "motor::control::update", "_ZN5motor7control6update17h0123456789abcdefE", "motor::control::update",
	  "" },
	{ "motor::control::update::h0123456789abcdef", "_ZN5motor7control6update17h0123456789abcdefE",
	  "motor::control::update", "" },
	{ "drop", "_ZN52_$LT$motor..Pwm$u20$as$u20$core..ops..drop..Drop$GT$4drop17h0f1e2d3c4b5a6978E",
	  "<motor::Pwm as core::ops::drop::Drop>::drop", "" },
	{ "sensor::read", "_RNvNtCs1234_5motor6sensor4read", "motor::sensor::read", "" },
	{ "TIM3_IRQHandler", "Default_Handler", "TIM3_IRQHandler", "another name for Default_Handler" },
	{ "no_size", "no_size", "no_size", "" },
	{ "no_type", "no_type", "no_type", "" },
	{ "</script>", "</script>", "</script>", "" },
};

START_TEST(a_name_finds_its_symbol)
{
	struct cyc_image *image = test_image_open("names");
	const struct cyc_site site = test_site(image, found[_i].what);

	ck_assert_uint_eq(site.from, test_symbol("names", found[_i].symbol));
	ck_assert_str_eq(site.name, found[_i].name);
	if (*found[_i].note)
		test_assert_contains(site.note, found[_i].note);
	else
		ck_assert_str_eq(site.note, "");
	cyc_image_unref(image);
}
END_TEST

static const struct {
	const char *image, *what, *says, *also;
} refused[] = {
	{ "names", "init", "names_spi.c:init", "names_uart.c:init" },
	{ "names", "Motor::step", "Motor::step(int)", "Motor::step(float)" },
	{ "names", "scale", "dsp::scale<int>", "dsp::scale<short>" },
	{ "names", "motor::ring::push", "push::h1a2b3c4d5e6f7081", "push::h8f7e6d5c4b3a2910" },
	{ "names", "send", "send.constprop.0", "send.constprop.1.isra.0" },
	{ "names", "everywhere", "in uart_start at names_uart.c:", "region 0x" },
	{ "names", "pid_setp", "no function", "did you mean 'pid_step'?" },
	{ "names", "motor::stop", "no function", "did you mean 'Motor::stop'?" },
	{ "names", "names_spi.c:uart_start", "no function", "in names_spi.c" },
	{ "names", "sink", "a variable", "" },
	{ "names", "\033[2J", "'?[2J'", "" },
	{ "names", "", "empty", "" },
	{ "names", "names_uart.c:12", "one line", "" },
	{ "names", "names_uart.c:12..", "no code starts", "" },
	{ "names", "..names_uart.c:12", "both ends", "" },
	{ "names", "names_urat.c:1..2", "did you mean names_uart.c?", "" },
	{ "names", "names_uart.c:0..2", "not a line number", "" },
	{ "names", "0x100000000", "not an address", "" },
	{ "names", "0x08000004", "data", "" },
	{ "cases", "region_from", "a label", "" },
	{ "cases", "region_from..region_from", "no code between", "" },
	{ "cases-gc", "dropped_function", "dropped it", "" },
	{ "cases-nodebug", "spin", "-g", "" },
	{ "cases-nodebug", "cases.c:10..20", "no line numbers", "" },
	{ NULL, "leaf", "-e FILE", "" },
	{ NULL, "a.c:1..a.c:2", "-e FILE", "" },
};

static void assert_refused(struct cyc_image *image, const char *what, const char *says)
{
	struct cyc_site site;
	struct cyc_error err;

	ck_assert_int_eq(cyc_site_resolve(image, what, &site, &err), CYC_INVALID);
	test_assert_contains(err.message, says);
}

START_TEST(a_refusal_says_what_to_do)
{
	struct cyc_image *image = refused[_i].image ? test_image_open(refused[_i].image) : NULL;

	assert_refused(image, refused[_i].what, refused[_i].says);
	assert_refused(image, refused[_i].what, refused[_i].also);
	cyc_image_unref(image);
}
END_TEST

START_TEST(every_shown_name_finds_its_function)
{
	struct cyc_image *image = test_image_open("names");

	for (size_t i = 0; i < cyc_image_info(image)->function_count; i++) {
		const struct cyc_function *function = cyc_image_function(image, i);

		ck_assert_ptr_eq(test_function(image, function->name), function);
	}
	ck_assert_ptr_eq(test_function(image, "firmware/names_spi.c:init"),
			 test_function(image, "names_spi.c:init"));
	ck_assert_uint_eq(test_function(image, "no_size")->size, 6);
	cyc_image_unref(image);
}
END_TEST

START_TEST(an_address_must_start_a_function)
{
	struct cyc_image *image = test_image_open("cases");
	const uint32_t head = test_symbol("cases", "loop_head");
	char what[32];

	snprintf(what, sizeof(what), "%#x", head + 1);
	ck_assert_uint_eq(test_site(image, what).from, head);
	ck_assert_uint_eq(test_site(NULL, what).from, head);
	snprintf(what, sizeof(what), "%#x", head + 2);
	assert_refused(image, what, "inside loop_head");
	snprintf(what, sizeof(what), "%#x..%#x", head, test_symbol("cases", "call_on_psp") + 4);
	assert_refused(image, what, "middle of an instruction");
	ck_assert_int_eq(test_site(NULL, what).kind, CYC_SITE_REGION);
	cyc_image_unref(image);
}
END_TEST

/* The number of the line that holds a text, in the source file of a function. */
static unsigned int line_of(struct cyc_image *image, const char *function, const char *text)
{
	struct cyc_source source;
	char line[256];
	unsigned int number = 1;

	ck_assert(cyc_source_at(image, test_site(image, function).from, &source, 1));

	FILE *file = fopen(source.file, "r");

	ck_assert_ptr_nonnull(file);
	while (fgets(line, sizeof(line), file) && !strstr(line, text))
		number++;
	fclose(file);
	return number;
}

START_TEST(a_region_of_lines_lands_on_its_labels)
{
	struct cyc_image *image = test_image_open(test_variants[_i]), *plain = test_image_open("cases");
	const unsigned int from = line_of(plain, "leaf", "region: from"),
			   to = line_of(plain, "leaf", "region: to");
	char what[3][96] = { "region_from..region_to" };

	snprintf(what[1], sizeof(what[1]), "cases.c:%u..%u", from, to);
	snprintf(what[2], sizeof(what[2]), "../firmware/cases.c:%u..../firmware/cases.c:%u", from, to);
	for (int i = 0; i < (cyc_image_info(image)->has_lines ? 3 : 1); i++) {
		const struct cyc_site site = test_site(image, what[i]);

		ck_assert_uint_eq(site.from, test_symbol(test_variants[_i], "region_from"));
		ck_assert_uint_eq(site.to, test_symbol(test_variants[_i], "region_to"));
		ck_assert(!i || strstr(site.note, "in with_region"));
	}
	cyc_image_unref(image);
	cyc_image_unref(plain);
}
END_TEST

START_TEST(lines_that_vanished_or_were_copied)
{
	struct cyc_image *image = test_image_open("names");
	const unsigned int empty = line_of(image, "uart_start", "no code here");
	const unsigned int from = line_of(image, "uart_start", "inlined: from");
	char what[64], says[64];

	snprintf(what, sizeof(what), "names_uart.c:%u..%u", empty, empty + 3);
	snprintf(says, sizeof(says), "nearest usable lines are %u and %u", empty - 1, empty + 1);
	assert_refused(image, what, says);
	snprintf(what, sizeof(what), "names_uart.c:%u..%u", from, from + 2);
	assert_refused(image, what, " in uart_start");
	assert_refused(image, what, " in clones_run");
	snprintf(what, sizeof(what), "names_uart.c:%u..%u", from, empty + 3);

	const struct cyc_site site = test_site(image, what);

	ck_assert_str_eq(cyc_image_function_at(image, site.from)->name, "uart_start");
	cyc_image_unref(image);

	/* The lines of a dropped function must not land on the real code at address 0. */
	image = test_image_open("cases-at0");

	const unsigned int dropped = line_of(image, "leaf", "void dropped_function");

	snprintf(what, sizeof(what), "cases.c:%u..%u", dropped + 2, dropped + 3);
	assert_refused(image, what, "no code starts");
	cyc_image_unref(image);
}
END_TEST

CYC_SUITE(site)
{
	tcase_add_loop_test(tests, a_name_finds_its_symbol, 0, CYC_COUNT(found));
	tcase_add_loop_test(tests, a_refusal_says_what_to_do, 0, CYC_COUNT(refused));
	tcase_add_test(tests, every_shown_name_finds_its_function);
	tcase_add_test(tests, an_address_must_start_a_function);
	tcase_add_loop_test(tests, a_region_of_lines_lands_on_its_labels, 0, test_variant_count());
	tcase_add_test(tests, lines_that_vanished_or_were_copied);
}
