/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is known of cores and chips, as data. A chip that is not here works without the extras. */
#include "target/chips.h"

#include "base/array.h"

#define IMPLEMENTER_ARM 0x41

static const struct cyc_core_model cores[] = {
	{ 0xc20, CYC_ARMV6M, "Cortex-M0" },
	{ 0xc60, CYC_ARMV6M, "Cortex-M0+" },
	{ 0xc21, CYC_ARMV6M, "Cortex-M1" },
	{ 0xc23, CYC_ARMV7M, "Cortex-M3" },
	{ 0xc24, CYC_ARMV7M, "Cortex-M4" },
	{ 0xc27, CYC_ARMV7M, "Cortex-M7" },
	{ 0xd20, CYC_ARMV8M_BASELINE, "Cortex-M23" },
	{ 0xd21, CYC_ARMV8M_MAINLINE, "Cortex-M33" },
	{ 0xd31, CYC_ARMV8M_MAINLINE, "Cortex-M35P" },
	{ 0xd22, CYC_ARMV8M_MAINLINE, "Cortex-M55" },
	{ 0xd23, CYC_ARMV8M_MAINLINE, "Cortex-M85" },
	{ 0xd24, CYC_ARMV8M_MAINLINE, "Cortex-M52" },
};

const struct cyc_core_model *cyc_core_model_find(uint32_t cpuid)
{
	for (size_t i = 0; cpuid >> 24 == IMPLEMENTER_ARM && i < CYC_COUNT(cores); i++) {
		if (cores[i].part == (cpuid >> 4 & 0xfff))
			return &cores[i];
	}
	return NULL;
}

const char *cyc_architecture_name(enum cyc_architecture architecture)
{
	switch (architecture) {
	case CYC_ARMV6M:
		return "ARMv6-M";
	case CYC_ARMV7M:
		return "ARMv7-M";
	case CYC_ARMV8M_BASELINE:
		return "ARMv8-M Baseline";
	default:
		return "ARMv8-M Mainline";
	}
}

/* Where an STM32's DBGMCU block is. Its IDCODE comes first, and CR at 4. */
#define DBG_V7 0xe0042000U
#define DBG_V6 0x40015800U
#define DBG_V8 0xe0044000U
#define DBG_H5 0x44024000U
#define DBG_H7 0x5c001000U

#define WWDG_AND_IWDG 0x1800U
#define DBG_SLEEP 0x01U
#define TRACE_IOEN 0x20U
#define TRACE_IOEN_AND_CLOCK 0x30U

/* clang-format off */
#define STM32(label, arch, base) .name = (label), .architecture = (arch), .id = { (base), 0xfff }
#define STM32_V7(label, freeze) STM32(label, CYC_ARMV7M, DBG_V7), .sleep_clock = { DBG_V7 + 4, DBG_SLEEP }, \
	.watchdogs = { { DBG_V7 + (freeze), WWDG_AND_IWDG } }, .swo = { { DBG_V7 + 4, TRACE_IOEN } }
#define STM32_V6(label) STM32(label, CYC_ARMV6M, DBG_V6), .watchdogs = { { DBG_V6 + 8, WWDG_AND_IWDG } }
#define STM32_V8(label, base) STM32(label, CYC_ARMV8M_MAINLINE, base), \
	.watchdogs = { { (base) + 8, WWDG_AND_IWDG } }, .swo = { { (base) + 4, TRACE_IOEN_AND_CLOCK } }

#define MOTOR_TIMERS(clocks, ...) .motor_clocks = (clocks), .motor_timers = { __VA_ARGS__ }
#define TIM(label, base, bit) { (label), (base), 1U << (bit), false }
#define HRTIM(base, bit) { "HRTIM", (base), 1U << (bit), true }
/* Most families have the places of the F1 or of the F2. */
#define TIM1_AS_F1 TIM("TIM1", 0x40012c00, 11)
#define TIM1_TIM8_AS_F1 TIM1_AS_F1, TIM("TIM8", 0x40013400, 13)
#define TIM1_TIM8_AS_F2 TIM("TIM1", 0x40010000, 0), TIM("TIM8", 0x40010400, 1)
#define TIM20 TIM("TIM20", 0x40015000, 20)

/* EXTI's software interrupt register. */
#define SWIER_AS_F1 0x40010410U
#define SWIER_AS_F2 0x40013c10U
#define SWIER_AS_G0 0x40021808U
#define SWIER_AS_H7 0x58000008U
#define SWIER_AS_U5 0x46022008U
#define SWIER_AS_WB 0x58000808U

#define STM32H7_M7 STM32("STM32H7", CYC_ARMV7M, DBG_H7), .software_irq = SWIER_AS_H7, \
	.watchdogs = { { DBG_H7 + 0x34, 1U << 6 }, { DBG_H7 + 0x54, 1U << 18 } }, \
	.timers = { { DBG_H7 + 0x3c, 0x3ff }, { DBG_H7 + 0x4c, 0x70003 }, { DBG_H7 + 0x54, 0x1e00 } }, \
	.sleep_clock = { DBG_H7 + 4, DBG_SLEEP }, .swo = { { DBG_H7 + 4, 0x700000 } }, \
	.swo_block = 0x5c003000, .swo_funnel = 0x5c004000
#define STM32WBA_TIMERS .timers = { { DBG_V8 + 0x08, 0x7 }, { DBG_V8 + 0x0c, 0x20 }, { DBG_V8 + 0x10, 0x60800 }, \
	{ DBG_V8 + 0x24, 0x20000 } }

const struct cyc_chip cyc_chips[] = {
	{ STM32("STM32F1", CYC_ARMV7M, DBG_V7), .ids = { 0x410, 0x412, 0x414, 0x418, 0x420, 0x428, 0x430 },
	  .software_irq = SWIER_AS_F1,
	  .watchdogs = { { DBG_V7 + 4, 0x300 } }, .timers = { { DBG_V7 + 4, 0x7fde3c00 } },
	  .sleep_clock = { DBG_V7 + 4, DBG_SLEEP }, .swo = { { DBG_V7 + 4, TRACE_IOEN } },
	  MOTOR_TIMERS(0x40021018, TIM1_TIM8_AS_F1) },
	{ STM32_V7("STM32F2", 0x08), .ids = { 0x411 },
	  .software_irq = SWIER_AS_F2,
	  .timers = { { DBG_V7 + 0x08, 0x1ff }, { DBG_V7 + 0x0c, 0x70003 } },
	  MOTOR_TIMERS(0x40023844, TIM1_TIM8_AS_F2) },
	{ STM32_V7("STM32F3", 0x08), .ids = { 0x422, 0x432, 0x438, 0x439, 0x446 },
	  .software_irq = SWIER_AS_F1,
	  .timers = { { DBG_V7 + 0x08, 0x3ff }, { DBG_V7 + 0x0c, 0x3f } },
	  MOTOR_TIMERS(0x40021018, TIM1_TIM8_AS_F1, TIM20, HRTIM(0x40017400, 29)) },
	{ STM32_V7("STM32F4", 0x08), .ids = { 0x413, 0x419, 0x421, 0x423, 0x431, 0x433, 0x434, 0x441, 0x458, 0x463 },
	  .software_irq = SWIER_AS_F2,
	  .timers = { { DBG_V7 + 0x08, 0x3ff }, { DBG_V7 + 0x0c, 0x70003 } },
	  MOTOR_TIMERS(0x40023844, TIM1_TIM8_AS_F2) },
	{ STM32_V7("STM32F7", 0x08), .ids = { 0x449, 0x451, 0x452 },
	  .software_irq = SWIER_AS_F2,
	  .timers = { { DBG_V7 + 0x08, 0x3ff }, { DBG_V7 + 0x0c, 0x70003 } },
	  MOTOR_TIMERS(0x40023844, TIM1_TIM8_AS_F2) },
	{ STM32_V7("STM32L1", 0x08), .ids = { 0x416, 0x427, 0x429, 0x436, 0x437 },
	  .software_irq = SWIER_AS_F1,
	  .timers = { { DBG_V7 + 0x08, 0x3f }, { DBG_V7 + 0x0c, 0x1c } } },
	{ STM32_V7("STM32L4", 0x08), .ids = { 0x415, 0x435, 0x461, 0x462, 0x464, 0x470, 0x471 },
	  .software_irq = SWIER_AS_F1,
	  .timers = { { DBG_V7 + 0x08, 0x8000003f }, { DBG_V7 + 0x0c, 0x20 }, { DBG_V7 + 0x10, 0x72800 } },
	  MOTOR_TIMERS(0x40021060, TIM1_TIM8_AS_F1) },
	{ STM32_V7("STM32G4", 0x08), .ids = { 0x468, 0x469, 0x479 },
	  .software_irq = SWIER_AS_F1,
	  .timers = { { DBG_V7 + 0x08, 0x8000003f }, { DBG_V7 + 0x10, 0x172800 } },
	  MOTOR_TIMERS(0x40021060, TIM1_TIM8_AS_F1, TIM20, HRTIM(0x40016800, 26)) },
	{ STM32_V7("STM32WB", 0x3c), .ids = { 0x494, 0x495, 0x496 },
	  .software_irq = SWIER_AS_WB,
	  .timers = { { DBG_V7 + 0x3c, 0x80000001 }, { DBG_V7 + 0x44, 0x20 }, { DBG_V7 + 0x4c, 0x60800 } },
	  MOTOR_TIMERS(0x58000060, TIM1_AS_F1) },
	{ STM32_V7("STM32WL", 0x3c), .ids = { 0x497 },
	  .software_irq = SWIER_AS_WB,
	  .timers = { { DBG_V7 + 0x3c, 0x80000001 }, { DBG_V7 + 0x44, 0x60 }, { DBG_V7 + 0x4c, 0x60800 } },
	  MOTOR_TIMERS(0x58000060, TIM1_AS_F1) },
	/* Each core has freeze registers of its own. */
	{ STM32("STM32H7", CYC_ARMV7M, DBG_H7), .ids = { 0x450 }, .part = 0xc24,
	  .software_irq = SWIER_AS_H7,
	  .watchdogs = { { DBG_H7 + 0x40, 1U << 11 }, { DBG_H7 + 0x58, 1U << 19 } },
	  .timers = { { DBG_H7 + 0x40, 0x3ff }, { DBG_H7 + 0x50, 0x70003 }, { DBG_H7 + 0x58, 0x1e00 } },
	  .sleep_clock = { DBG_H7 + 4, DBG_SLEEP << 3 }, .cores = "0 is the Cortex-M7, 1 the Cortex-M4",
	  MOTOR_TIMERS(0x580244f0, TIM1_TIM8_AS_F2, HRTIM(0x40017400, 29)) },
	{ STM32H7_M7, .ids = { 0x450, 0x483 }, .cores = "0 is the Cortex-M7, 1 the Cortex-M4 where there is one",
	  MOTOR_TIMERS(0x580244f0, TIM1_TIM8_AS_F2, HRTIM(0x40017400, 29)) },
	{ STM32H7_M7, .ids = { 0x480 }, MOTOR_TIMERS(0x58024550, TIM1_TIM8_AS_F2) },
	{ STM32("STM32H7RS", CYC_ARMV7M, DBG_H7), .ids = { 0x485 },
	  .software_irq = SWIER_AS_H7,
	  .watchdogs = { { DBG_H7 + 0x3c, 1U << 11 }, { DBG_H7 + 0x54, 1U << 18 } },
	  .timers = { { DBG_H7 + 0x3c, 0x3ff }, { DBG_H7 + 0x4c, 0xf0001 }, { DBG_H7 + 0x54, 0x1e00 } },
	  .sleep_clock = { DBG_H7 + 4, DBG_SLEEP }, MOTOR_TIMERS(0x58024550, TIM("TIM1", 0x42000000, 0)) },
	{ .name = "nRF52", .architecture = CYC_ARMV7M, .id = { 0x10000100, 0xfffff000 }, .ids = { 0x52000 },
	  .swo = { { 0x4000055c, 0x10000 } }, .trace_hz = 32000000 },

	{ STM32_V6("STM32F0"), .ids = { 0x440, 0x442, 0x444, 0x445, 0x448 },
	  .software_irq = SWIER_AS_F1,
	  .timers = { { DBG_V6 + 0x08, 0x133 }, { DBG_V6 + 0x0c, 0x70800 } }, MOTOR_TIMERS(0x40021018, TIM1_AS_F1) },
	{ STM32_V6("STM32G0"), .ids = { 0x456, 0x460, 0x466, 0x467 },
	  .software_irq = SWIER_AS_G0,
	  .timers = { { DBG_V6 + 0x08, 0xc0000037 }, { DBG_V6 + 0x0c, 0x78800 } },
	  MOTOR_TIMERS(0x40021040, TIM1_AS_F1) },
	{ STM32_V6("STM32U0"), .ids = { 0x459, 0x489 },
	  .software_irq = SWIER_AS_G0,
	  .timers = { { DBG_V6 + 0x08, 0xc0000033 }, { DBG_V6 + 0x0c, 0x70800 } },
	  MOTOR_TIMERS(0x40021060, TIM1_AS_F1) },
	{ STM32_V6("STM32C0"), .ids = { 0x443, 0x44c, 0x44d, 0x453, 0x493 },
	  .software_irq = SWIER_AS_G0,
	  .timers = { { DBG_V6 + 0x08, 0x3 }, { DBG_V6 + 0x0c, 0x78800 } }, MOTOR_TIMERS(0x40021040, TIM1_AS_F1) },
	{ STM32_V6("STM32L0"), .ids = { 0x417, 0x425, 0x447, 0x457 }, .sleep_clock = { DBG_V6 + 4, DBG_SLEEP },
	  .software_irq = SWIER_AS_F1,
	  .timers = { { DBG_V6 + 0x08, 0x80000033 }, { DBG_V6 + 0x0c, 0x24 } } },
	{ .name = "RP2040", .architecture = CYC_ARMV6M, .id = { 0x40000000, 0x0fffffff }, .ids = { 0x2927 },
	  .pauses_itself = true, .cores = "0 and 1, each a Cortex-M0+" },

	{ STM32_V8("STM32L5", DBG_V8), .ids = { 0x472 },
	  .software_irq = 0x4002f408,
	  .timers = { { DBG_V8 + 0x08, 0x8000003f }, { DBG_V8 + 0x0c, 0x60 }, { DBG_V8 + 0x10, 0x72800 } },
	  MOTOR_TIMERS(0x40021060, TIM1_TIM8_AS_F1) },
	{ STM32_V8("STM32U3", DBG_V8), .ids = { 0x42a, 0x454 },
	  .software_irq = 0x40032008,
	  .timers = { { DBG_V8 + 0x08, 0x37 }, { DBG_V8 + 0x0c, 0x20 }, { DBG_V8 + 0x10, 0x7a800 },
		      { DBG_V8 + 0x14, 0xe0000 } },
	  MOTOR_TIMERS(0x40030ca4, TIM1_TIM8_AS_F1) },
	{ STM32_V8("STM32U5", DBG_V8), .ids = { 0x455, 0x476, 0x481, 0x482 },
	  .software_irq = SWIER_AS_U5,
	  .timers = { { DBG_V8 + 0x08, 0x3f }, { DBG_V8 + 0x0c, 0x20 }, { DBG_V8 + 0x10, 0x72800 },
		      { DBG_V8 + 0x14, 0xe0000 } },
	  MOTOR_TIMERS(0x46020ca4, TIM1_TIM8_AS_F1) },
	{ STM32_V8("STM32WBA", DBG_V8), .ids = { 0x492, 0x4b0 }, STM32WBA_TIMERS,
	  .software_irq = SWIER_AS_U5,
	  MOTOR_TIMERS(0x46020ca4, TIM1_AS_F1) },
	{ STM32("STM32WBA2", CYC_ARMV8M_MAINLINE, DBG_V8), .ids = { 0x4b2 }, STM32WBA_TIMERS,
	  .software_irq = SWIER_AS_U5,
	  .watchdogs = { { DBG_V8 + 8, WWDG_AND_IWDG } }, .sleep_clock = { DBG_V8 + 4, DBG_SLEEP } },
	{ STM32_V8("STM32H5", DBG_H5), .ids = { 0x474, 0x478, 0x484 },
	  .software_irq = 0x44022008,
	  .timers = { { DBG_H5 + 0x08, 0x1ff }, { DBG_H5 + 0x0c, 0x20 }, { DBG_H5 + 0x10, 0x72800 },
		      { DBG_H5 + 0x14, 0x3e0000 } },
	  MOTOR_TIMERS(0x44020ca4, TIM1_TIM8_AS_F1) },
	{ .name = "RP2350", .architecture = CYC_ARMV8M_MAINLINE, .id = { 0x40000000, 0x0fffffff }, .ids = { 0x4927 },
	  .pauses_itself = true, .cores = "0 and 1, each a Cortex-M33" },
};
/* clang-format on */

const size_t cyc_chip_count = CYC_COUNT(cyc_chips);
