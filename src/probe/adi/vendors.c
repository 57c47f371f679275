/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "probe/adi/vendors.h"

#include "base/array.h"

#define SELECT_AP(number) ((uint32_t)(number) << 24)
#define IDR_WITHOUT_REVISION 0x0fffffffU

#define MSPM0_DPIDR 0x6ba02477U
#define MSPM0_POWER_AP SELECT_AP(4)
#define MSPM0_POWER_IDR 0x002e0002U
#define MSPM0_FORCE_ACTIVE_AND_INHIBIT_SLEEP (1U << 3 | 1U << 20)

#define NXP_MAILBOX_IDR 0x002a0000U
#define NXP_MAILBOX_LAST_AP 2U

#define IDR_CLASS_AND_TYPE 0x0001e00bU /* APB3 and APB4 differ in bit 2 */
#define IDR_APB_AP 0x00010002U
#define APB_CSW 0x80000002U
#define STM32N6_DBGMCU 0x80001000U
#define STM32N6_ID 0x486U

static bool has_idr(struct cyc_adi *adi, uint32_t select, uint32_t mask, uint32_t wanted)
{
	uint32_t idr;

	return !cyc_adi_read_port(adi, select, AP_IDR, &idr, &(struct cyc_error){ 0 }) &&
	       (idr & mask) == wanted;
}

static void set_power_bits(struct cyc_adi *adi, uint32_t bits)
{
	struct cyc_error ignored;
	uint32_t value;

	if (!cyc_adi_read_port(adi, MSPM0_POWER_AP, 0, &value, &ignored))
		cyc_adi_write(adi, CYC_REQUEST_AP, (value & ~MSPM0_FORCE_ACTIVE_AND_INHIBIT_SLEEP) | bits,
			      &ignored);
}

/* An MSPM0 takes the power from its memory port in STOP and STANDBY. */
void cyc_adi_keep_awake(struct cyc_adi *adi)
{
	adi->keeps_awake = adi->dpidr == MSPM0_DPIDR &&
			   has_idr(adi, MSPM0_POWER_AP, IDR_WITHOUT_REVISION, MSPM0_POWER_IDR);
	if (adi->keeps_awake)
		set_power_bits(adi, MSPM0_FORCE_ACTIVE_AND_INHIBIT_SLEEP);
}

void cyc_adi_let_sleep(struct cyc_adi *adi)
{
	if (adi->keeps_awake)
		set_power_bits(adi, 0);
}

static bool is_stm32n6(struct cyc_adi *adi)
{
	uint32_t id = 0;
	const struct cyc_transfer transfers[] = {
		{ .request = DP_SELECT, .value = SELECT_AP(0) },
		{ .request = CYC_REQUEST_AP | AP_CSW, .value = APB_CSW },
		{ .request = CYC_REQUEST_AP | AP_TAR, .value = STM32N6_DBGMCU },
		{ .request = CYC_REQUEST_AP | CYC_REQUEST_READ | AP_DRW, .into = &id },
	};

	if (!has_idr(adi, SELECT_AP(0), IDR_CLASS_AND_TYPE, IDR_APB_AP))
		return false;

	const int status =
		adi->wire->transfer(adi, transfers, CYC_COUNT(transfers), &(struct cyc_error){ 0 });

	if (status)
		cyc_adi_recover(adi, status);
	return !status && (id & 0xfff) == STM32N6_ID;
}

int cyc_adi_explain_closed_port(struct cyc_adi *adi, struct cyc_error *err)
{
	for (uint32_t ap = 1; ap <= NXP_MAILBOX_LAST_AP; ap++) {
		if (has_idr(adi, SELECT_AP(ap), IDR_WITHOUT_REVISION, NXP_MAILBOX_IDR))
			return cyc_fail(err, CYC_UNSUPPORTED,
					"this NXP chip has not opened its core to debuggers. Its debug "
					"mailbox opens it "
					"without an erase, but resets the chip, so cyccnt leaves that to "
					"you: attach once "
					"with LinkServer, pyOCD or probe-rs, and keep the board powered");
	}
	if (is_stm32n6(adi))
		return cyc_fail(
			err, CYC_UNSUPPORTED,
			"this STM32N6 has not opened its core to debuggers. No erase is needed: set its "
			"BOOT1 "
			"pin for development boot and reset it, or have the firmware open debugging in BSEC");
	return 0;
}
