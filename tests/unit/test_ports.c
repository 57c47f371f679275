/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the core and letting go of it, on mocks of chips whose access ports are out of the ordinary. */
#include "suite.h"

#include "base/array.h"
#include "base/map.h"
#include "probe/adi/adi.h"
#include "target/reset_check.h"

#include <string.h>

#define AP(number) ((uint32_t)(number) << 24)
#define ADIV5 0x6ba02477U
#define ADIV6 0x4c013477U
#define AHB_AP 0x24770011U
#define M0PLUS 0x410cc601U
#define M4 0x410fc241U
#define M33 0x410fd214U
#define OPEN 0x40U
#define MSPM0_AWAKE 0x00100008U

/* Registers by the address that SELECT and the request give. DRW gives the same word at any TAR. */
struct chip {
	struct cyc_adi adi;
	struct cyc_map registers;
	uint32_t dpidr, base, select, ctrl_stat, memory;
	uint32_t power_writes[4];
	size_t power_write_count;
	bool is_mspm0;
};

static void put(struct chip *chip, uint32_t address, uint32_t value)
{
	*cyc_map_at(&chip->registers, address) = value;
}

static uint32_t get(const struct chip *chip, uint32_t address)
{
	return (uint32_t)cyc_map_get(&chip->registers, address);
}

static void put_port(struct chip *chip, uint32_t select, uint32_t idr, uint32_t csw, uint32_t word)
{
	put(chip, select + 0xfc, idr);
	put(chip, select, csw);
	put(chip, select + 0xc, word);
}

static int wake(struct cyc_adi *adi, struct cyc_error *err)
{
	(void)err;
	adi->dpidr = ((struct chip *)adi)->dpidr;
	return 0;
}

static int transfer(struct cyc_adi *adi, const struct cyc_transfer *transfers, size_t count,
		    struct cyc_error *err)
{
	struct chip *chip = (struct chip *)adi;

	for (const struct cyc_transfer *next = transfers; next < transfers + count; next++) {
		const uint32_t address = (chip->select & ~0xfU) + (next->request & 0xcU);

		if (next->request & 1 && chip->is_mspm0 && address < AP(1) &&
		    (get(chip, AP(4)) & MSPM0_AWAKE) != MSPM0_AWAKE)
			return cyc_adi_fail(CYC_ACK_FAULT, NULL, err);
		if (next->request & 1 && next->into)
			*next->into = get(chip, address);
		else if (next->request & 1)
			put(chip, address, next->value);
		else if (next->request == 0x8)
			chip->select = next->value;
		else if (next->request == 0x4)
			chip->power_writes[chip->power_write_count++ % 4] = chip->ctrl_stat = next->value;
		else if (next->request == 0x6)
			*next->into = chip->ctrl_stat | chip->ctrl_stat << 1;
		else if (next->request == 0x2)
			*next->into = (chip->select & 0xf) == 2 ? chip->base : chip->dpidr;
	}
	return 0;
}

static void submit(struct cyc_link *link, struct cyc_batch *batch)
{
	for (size_t i = 0; i < batch->value_count; i++)
		batch->values[i] = ((struct chip *)link)->memory;
}

static struct chip chip;
static struct cyc_error err;

static void set_up(void)
{
	static const struct cyc_wire_ops wire = { .wake = wake, .transfer = transfer };
	static const struct cyc_link_ops ops = { .submit = submit };

	chip = (struct chip){ .adi = { .link.ops = &ops, .wire = &wire }, .dpidr = ADIV5 };
}

static void tear_down(void)
{
	cyc_map_release(&chip.registers);
}

static int attach(uint32_t core)
{
	return cyc_adi_attach(&chip.adi, &(struct cyc_probe_options){ .core = core }, &err);
}

START_TEST(accesses_are_cacheable_data_accesses_of_a_debugger)
{
	put_port(&chip, AP(0), AHB_AP, OPEN, M4);
	ck_assert_ok(attach(0), err);
	ck_assert_uint_eq(get(&chip, AP(0)), 0xab000002);
}
END_TEST

START_TEST(the_port_is_powered_down_in_two_steps_unless_halting_debug_is_on)
{
	put_port(&chip, AP(0), AHB_AP, OPEN, M4);
	ck_assert_ok(attach(0), err);
	chip.memory = 0x00030003;
	ck_assert(!cyc_adi_detach(&chip.adi));
	ck_assert_uint_eq(chip.power_write_count, 1);
	chip.memory = 0x01000000;
	ck_assert(cyc_adi_detach(&chip.adi));
	ck_assert_uint_eq(chip.power_write_count, 3);
	ck_assert_uint_eq(chip.power_writes[1], 0x10000000);
	ck_assert_uint_eq(chip.power_writes[2], 0);
}
END_TEST

static const struct {
	uint32_t closed, other, idr, word;
	const char *advice;
} closed_chips[] = {
	{ 0, 2, 0x002a0000, 0, "debug mailbox" },
	{ 0, 1, 0x002a0000, 0, "debug mailbox" },
	{ 1, 0, 0x54770002, 0x10006486, "development boot" },
	{ 1, 0, 0x54770002, 0x10006484, "mass erase" },
};

START_TEST(a_closed_port_is_blamed_on_a_lock_only_where_nothing_else_opens_it)
{
	put_port(&chip, AP(closed_chips[_i].closed), 0x14770015, 0, 0);
	put_port(&chip, AP(closed_chips[_i].other), closed_chips[_i].idr, 0, closed_chips[_i].word);
	ck_assert_int_eq(attach(0), CYC_UNSUPPORTED);
	ck_assert_msg(strstr(err.message, closed_chips[_i].advice), "%s", err.message);
	/* A write to the mailbox would reset the chip. */
	ck_assert(!closed_chips[_i].other || !get(&chip, AP(closed_chips[_i].other)));
}
END_TEST

START_TEST(an_mspm0_in_standby_is_reached_and_may_sleep_afterwards)
{
	chip.is_mspm0 = true;
	put_port(&chip, AP(0), 0x84770001, OPEN, M0PLUS);
	put_port(&chip, AP(4), 0x002e0002, 0x00a00003, 0);
	ck_assert_ok(attach(0), err);
	ck_assert(cyc_adi_detach(&chip.adi));
	ck_assert_uint_eq(get(&chip, AP(4)), 0x00a00003);
}
END_TEST

START_TEST(on_a_psoc_6_the_larger_core_is_named)
{
	put_port(&chip, AP(1), 0x84770001, OPEN, M0PLUS);
	put_port(&chip, AP(2), AHB_AP, OPEN, M4);
	ck_assert_ok(attach((uint32_t)_i), err);
	ck_assert_str_eq(chip.adi.link.info.port, _i ? "AP 2" : "AP 1");
	ck_assert_int_eq(strstr(chip.adi.link.info.advice, "--core 1") != NULL, !_i);
}
END_TEST

START_TEST(an_adiv6_port_is_found_through_nested_rom_tables)
{
	chip.dpidr = ADIV6;
	chip.base = 0x80000001;
	put(&chip, 0x80000fbc, 0x47700af7);
	put(&chip, 0x80000000, 0x00001002); /* not present */
	put(&chip, 0x80000004, 0x00000003); /* itself */
	put(&chip, 0x80000008, 0xfff00003); /* below */
	put(&chip, 0x7ff00fbc, 0x47700af7);
	put(&chip, 0x7ff00000, 0x00040003);
	put(&chip, 0x7ff40fbc, 0x47700a17);
	put_port(&chip, 0x7ff40d00, 0x34770008, OPEN, M33);
	ck_assert_ok(attach(0), err);
	ck_assert_str_eq(chip.adi.link.info.port, "AP 0x7ff40000");
}
END_TEST

START_TEST(a_psoc_c3_is_found_without_a_table)
{
	chip.dpidr = ADIV6;
	put_port(&chip, 0xf0002d00, 0x34770008, OPEN, M33);
	ck_assert_ok(attach(0), err);
	ck_assert_str_eq(chip.adi.link.info.port, "AP 0xf0002000");
}
END_TEST

START_TEST(an_imx_rt1170_is_not_reset)
{
	struct cyc_target target = { .link = &chip.adi.link, .core.part = 0xc27 };

	chip.memory = 0x001170b0;
	ck_assert_int_eq(cyc_target_check_reset(&target, &err), CYC_UNSUPPORTED);
	ck_assert_ptr_nonnull(strstr(err.message, "RT1170"));
	chip.memory = 0x006c0000;
	ck_assert_ok(cyc_target_check_reset(&target, &err), err);
}
END_TEST

CYC_SUITE(ports)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, accesses_are_cacheable_data_accesses_of_a_debugger);
	tcase_add_test(tests, the_port_is_powered_down_in_two_steps_unless_halting_debug_is_on);
	tcase_add_loop_test(tests, a_closed_port_is_blamed_on_a_lock_only_where_nothing_else_opens_it, 0,
			    CYC_COUNT(closed_chips));
	tcase_add_test(tests, an_mspm0_in_standby_is_reached_and_may_sleep_afterwards);
	tcase_add_loop_test(tests, on_a_psoc_6_the_larger_core_is_named, 0, 2);
	tcase_add_test(tests, an_adiv6_port_is_found_through_nested_rom_tables);
	tcase_add_test(tests, a_psoc_c3_is_found_without_a_table);
	tcase_add_test(tests, an_imx_rt1170_is_not_reset);
}
