/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_SIM_CHIP_ADDRESSES_H
#define CYC_SIM_CHIP_ADDRESSES_H

/* The Cortex-M memory map, as far as several parts of the simulator need it. */

#define SIM_RAM_START 0x20000000U
#define SIM_PERIPHERALS 0x40000000U
#define SIM_PERIPHERALS_SIZE 0x20000000U
#define SIM_SYSTEM 0xe0000000U
#define SIM_AIRCR 0xe000ed0cU
#define SIM_EXC_RETURN_FLOOR 0xff000000U

#endif
