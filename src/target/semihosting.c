/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The operations are those of Arm's "Semihosting for AArch32 and AArch64". */
#include "target/semihosting.h"

#include "base/array.h"
#include "target/control.h"

#include <string.h>

#define BKPT_SEMIHOSTING 0xbeabU
#define IS_BKPT(halfword) ((halfword) >> 8 == 0xbe)
#define NEAR_BYTES 32
#define CONSOLE 1
#define FAILURE UINT32_MAX

enum operation {
	SYS_OPEN = 0x01,
	SYS_CLOSE = 0x02,
	SYS_WRITEC = 0x03,
	SYS_WRITE0 = 0x04,
	SYS_WRITE = 0x05,
	SYS_READ = 0x06,
	SYS_ISTTY = 0x09,
	SYS_FLEN = 0x0c,
	SYS_ERRNO = 0x13,
	SYS_EXIT = 0x18,
	SYS_EXIT_EXTENDED = 0x20,
};

/* Zeros where there is no memory. With is_text, it reads no further than the first NUL. */
static int read_bytes(struct cyc_target *target, uint32_t address, uint8_t *bytes, size_t size, bool is_text,
		      struct cyc_error *err)
{
	/* Aligned blocks never cross the end of a memory. */
	uint32_t words[16];

	memset(bytes, 0, size);
	for (size_t done = 0; done < size && !(is_text && memchr(bytes, 0, done));) {
		const uint32_t at = address + (uint32_t)done;
		const size_t end = CYC_MIN(at % sizeof(words) + (uint32_t)(size - done), sizeof(words));
		const uint32_t first = at % sizeof(words) / 4;
		const int status =
			cyc_target_read(target, at & ~3U, words + first, (end + 3) / 4 - first, err);

		if (status)
			return status == CYC_FAULT ? 0 : status;
		for (uint32_t i = at % sizeof(words); i < end; i++)
			bytes[done++] = (uint8_t)(words[i / 4] >> i % 4 * 8);
	}
	return 0;
}

static uint32_t halfword_in(const uint8_t *bytes)
{
	return (uint32_t)bytes[1] << 8 | bytes[0];
}

int cyc_semihosting_is_at(struct cyc_target *target, uint32_t pc, bool *is_call, struct cyc_error *err)
{
	uint8_t code[2];
	const int status = read_bytes(target, pc, code, sizeof(code), false, err);

	*is_call = !status && halfword_in(code) == BKPT_SEMIHOSTING;
	target->uses_semihosting |= *is_call;
	return status;
}

/* block is the three words that r1 points to. */
static int answer(struct cyc_target *target, enum operation operation, uint32_t argument, uint32_t *result,
		  char *text, struct cyc_error *err)
{
	const bool has_block = operation == SYS_OPEN || operation == SYS_WRITE || operation == SYS_READ;
	uint32_t block[3] = { 0 };
	char name[4] = "";
	int status = has_block ? cyc_target_read(target, argument & ~3U, block, 3, err) : 0;

	*result = 0;
	if (status)
		return status == CYC_FAULT ? 0 : status;
	switch (operation) {
	case SYS_OPEN:
		status = read_bytes(target, block[0], (uint8_t *)name, sizeof(name), true, err);
		*result = memcmp(name, ":tt", sizeof(name)) == 0 ? CONSOLE : FAILURE;
		return status;
	case SYS_WRITEC:
	case SYS_WRITE0:
		return read_bytes(target, argument, (uint8_t *)text,
				  operation == SYS_WRITEC ? 1 : CYC_SEMIHOSTING_TEXT - 1, true, err);
	case SYS_WRITE:
		return read_bytes(target, block[1], (uint8_t *)text,
				  CYC_MIN(block[2], CYC_SEMIHOSTING_TEXT - 1), true, err);
	case SYS_READ: /* the end of the file: no byte was read */
		*result = block[2];
		return 0;
	case SYS_ISTTY:
		*result = 1;
		return 0;
	case SYS_CLOSE:
	case SYS_FLEN:
	case SYS_ERRNO:
		return 0;
	default:
		*result = FAILURE;
		return 0;
	}
}

static int find_core(struct cyc_target *target, uint32_t *dfsr, uint32_t *pc, struct cyc_error *err)
{
	const int status = cyc_target_read(target, DFSR, dfsr, 1, err);

	return status ? status : cyc_control_read_registers(target, CYC_REG_PC, pc, 1, err);
}

/* A reset, such as a watchdog's, can come while the call is served, and be caught at its vector. The core
 * must then boot, and not go on behind the call. */
static int step_over(struct cyc_target *target, uint32_t pc, struct cyc_error *err)
{
	uint32_t before, after, now = 0, vector;
	int status = find_core(target, &before, &now, err);

	if (status || now != pc)
		return status;
	status = cyc_control_write_register(target, CYC_REG_PC, pc + 2, err);
	if (!status)
		status = find_core(target, &after, &now, err);
	if (status || !(after & ~before & DFSR_VCATCH) || now != pc + 2)
		return status;
	status = cyc_target_read_vector(target, CYC_VECTOR_RESET, &vector, err);
	return status ? status : cyc_control_write_register(target, CYC_REG_PC, vector & ~1U, err);
}

static int serve(struct cyc_target *target, uint32_t pc, char *text, bool *exits, struct cyc_error *err)
{
	uint32_t r[2];
	uint32_t result = 0;
	int status = cyc_control_read_registers(target, CYC_REG_R0, r, 2, err);

	memset(text, 0, CYC_SEMIHOSTING_TEXT);
	*exits = !status && (r[0] == SYS_EXIT || r[0] == SYS_EXIT_EXTENDED);
	if (!status)
		status = answer(target, (enum operation)r[0], r[1], &result, text, err);
	/* The PC first: if the link fails between the two, the call must not run again with another r0. */
	if (!status)
		status = step_over(target, pc, err);
	return status ? status : cyc_control_write_register(target, CYC_REG_R0, result, err);
}

int cyc_semihosting_serve(struct cyc_target *target, uint32_t pc, char *text, struct cyc_error *err)
{
	bool exits;
	const int status = serve(target, pc, text, &exits, err);

	return status || !exits ? status
				: cyc_fail(err, CYC_UNSUPPORTED,
					   "the firmware has ended, and said so through semihosting");
}

static int waits_for_debugger(struct cyc_target *target, bool *waits, struct cyc_error *err)
{
	uint32_t pc = 0;

	*waits = false;
	if (!target->state.halted || !target->link->ops->serve_semihosting)
		return 0;

	const int status = cyc_control_read_registers(target, CYC_REG_PC, &pc, 1, err);

	return status ? status : cyc_semihosting_is_at(target, pc, waits, err);
}

int cyc_semihosting_pass_on(struct cyc_target *target, struct cyc_error *err)
{
	struct cyc_link *link = target->link;
	bool waits = false;
	bool served = false;

	if (!target->state.halted || !link->ops->serve_semihosting ||
	    cyc_journal_find(&target->journal, DHCSR))
		return 0;

	int status = cyc_target_poll(target, err);

	if (!status)
		status = waits_for_debugger(target, &waits, err);
	return status || !waits ? status : link->ops->serve_semihosting(link, &served, err);
}

int cyc_semihosting_excuse_halt(struct cyc_target *target, bool *was_halted, struct cyc_error *err)
{
	bool waits;
	const int status = waits_for_debugger(target, &waits, err);

	if (!status && waits) {
		cyc_journal_find(&target->journal, DHCSR)->original &= ~DHCSR_C_HALT;
		*was_halted = false;
	}
	return status;
}

int cyc_semihosting_pass(struct cyc_target *target, bool *is_near, struct cyc_error *err)
{
	char text[CYC_SEMIHOSTING_TEXT];
	uint8_t code[NEAR_BYTES];
	uint32_t pc;
	bool exits;
	int status = cyc_control_read_registers(target, CYC_REG_PC, &pc, 1, err);

	*is_near = false;
	if (!status)
		status =
			read_bytes(target, pc, code, target->uses_semihosting ? sizeof(code) : 2, false, err);
	if (status)
		return status;
	if (halfword_in(code) == BKPT_SEMIHOSTING)
		return serve(target, pc, text, &exits, err);
	if (IS_BKPT(halfword_in(code)))
		return step_over(target, pc, err);
	for (size_t i = 2; target->uses_semihosting && i < sizeof(code); i += 2)
		*is_near |= halfword_in(code + i) == BKPT_SEMIHOSTING;
	return 0;
}
