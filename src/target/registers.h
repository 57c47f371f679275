/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_TARGET_REGISTERS_H
#define CYC_TARGET_REGISTERS_H

/* The Cortex-M debug registers (ARMv7-M manual, DDI 0403, chapter C1; ARMv8-M, DDI 0553, chapter D1). */

/* The System Control Space holds every register by which code can request an exception. */
#define SCS_BASE 0xe000e000U
#define SCS_ADDRESS_BITS 12

#define SYST_CSR 0xe000e010U
#define SYST_CSR_ENABLE (1U << 0)
#define SYST_CSR_TICKINT (1U << 1)
#define SYST_CSR_CLKSOURCE (1U << 2)
#define SYST_CSR_SETTINGS 7U
#define SYST_CSR_COUNTFLAG (1U << 16)
#define SYST_RVR 0xe000e014U
#define SYST_CVR 0xe000e018U
#define SYST_MAX 0xffffffU
#define SYST_ADDRESS_BITS 4

#define NVIC_ISER(irq) (0xe000e100U + (irq) / 32 * 4)
#define NVIC_ISPR(irq) (0xe000e200U + (irq) / 32 * 4)
#define CPUID 0xe000ed00U

#define ICSR 0xe000ed04U
#define ICSR_VECTACTIVE(icsr) ((icsr)&0x1ffU)
#define ICSR_VECTPENDING(icsr) ((icsr) >> 12 & 0x1ffU)
#define ICSR_VECTPENDING_BITS 0x1ff000U
#define ICSR_PENDSTSET (1U << 26)
#define ICSR_PENDSVSET (1U << 28)

#define VTOR 0xe000ed08U

#define AIRCR 0xe000ed0cU
#define AIRCR_SYSRESETREQ 0x05fa0004U

#define SCR 0xe000ed10U
#define SCR_SLEEPONEXIT (1U << 1)
#define SCR_SLEEPDEEP (1U << 2)

#define DFSR 0xe000ed30U
#define DFSR_BKPT (1U << 1)
#define DFSR_DWTTRAP (1U << 2)
#define DFSR_VCATCH (1U << 3)
#define DFSR_ALL 0x1fU

#define DHCSR 0xe000edf0U
#define DHCSR_KEY 0xa05f0000U
#define DHCSR_C_DEBUGEN (1U << 0)
#define DHCSR_C_HALT (1U << 1)
#define DHCSR_C_STEP (1U << 2)
#define DHCSR_C_MASKINTS (1U << 3)
#define DHCSR_S_REGRDY (1U << 16)
#define DHCSR_S_HALT (1U << 17)
#define DHCSR_S_SLEEP (1U << 18)
#define DHCSR_S_LOCKUP (1U << 19)
#define DHCSR_S_RETIRE_ST (1U << 24)
#define DHCSR_S_RESET_ST (1U << 25)

#define DCRSR 0xe000edf4U
#define DCRSR_WRITE (1U << 16)
#define DCRDR 0xe000edf8U

enum cyc_core_register {
	CYC_REG_R0 = 0,
	CYC_REG_R1 = 1,
	CYC_REG_SP = 13,
	CYC_REG_LR = 14,
	CYC_REG_PC = 15,
	CYC_REG_XPSR = 16,
	CYC_REG_MSP = 17,
	CYC_REG_PSP = 18,
	CYC_REG_SPECIAL = 20, /* CONTROL, FAULTMASK, BASEPRI and PRIMASK, from the high byte down */
};

#define SPECIAL_PRIMASK (1U << 0)
#define SPECIAL_BASEPRI (0xffU << 8)
#define SPECIAL_FAULTMASK (1U << 16)
#define SPECIAL_SPSEL (1U << 25)

#define DEMCR 0xe000edfcU
#define DEMCR_VC_CORERESET (1U << 0)
#define DEMCR_MON_EN (1U << 16)
#define DEMCR_TRCENA (1U << 24)

#define DAUTHSTATUS 0xe000efb8U
#define DAUTHSTATUS_SNID(status) ((status) >> 6 & 3U)
#define DAUTHSTATUS_PROHIBITED 2U

#define DWT_CTRL 0xe0001000U
#define DWT_CTRL_CYCCNTENA (1U << 0)
#define DWT_CTRL_EXCEVTENA (1U << 18)
#define DWT_CTRL_CYCDISS (1U << 23)
#define DWT_CTRL_NOPRFCNT (1U << 24)
#define DWT_CTRL_NOCYCCNT (1U << 25)
#define DWT_CTRL_NOTRCPKT (1U << 27)
#define DWT_CTRL_NUMCOMP(ctrl) ((ctrl) >> 28)

#define DWT_CYCCNT 0xe0001004U
#define DWT_EXCCNT 0xe000100cU
#define DWT_EXCCNT_MASK 0xffU

#define DWT_PCSR 0xe000101cU
#define DWT_PCSR_NONE 0xffffffffU

#define DWT_COMP(n) (0xe0001020U + 16U * (n))
#define DWT_FUNCTION(n) (0xe0001028U + 16U * (n))
#define DWT_FUNCTION_KIND 0xfU /* 0 is off, in every architecture */
#define DWT_FUNCTION_WRITABLE 0x000ffdbfU
#define DWT_FUNCTION_MATCHED (1U << 24)
#define DWT_FUNCTION_V8_INSTRUCTIONS (1U << 28)
#define DWT_FUNCTION_V8_LIMIT (1U << 31) /* it can end a range that the comparator before it begins */

#define DWT_LAR 0xe0001fb0U
#define DWT_LSR 0xe0001fb4U
#define CORESIGHT_KEY 0xc5acce55U
#define CORESIGHT_LSR_LOCKED 0x3U

#define FP_CTRL 0xe0002000U
#define FP_CTRL_ENABLE (1U << 0)
#define FP_CTRL_KEY (1U << 1)
#define FP_CTRL_NUM_CODE(ctrl) (((ctrl) >> 8 & 0x70U) | ((ctrl) >> 4 & 0xfU))
#define FP_CTRL_REVISION(ctrl) (((ctrl) >> 28) + 1)
#define FP_COMP(n) (0xe0002008U + 4U * (n))
#define FP_COMP_ENABLE (1U << 0)

#endif
