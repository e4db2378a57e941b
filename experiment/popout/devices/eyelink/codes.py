"""The numbers of the EyeLink's link, under pylink's names.

They are ours because pylink's manual promises constants that the package does not have.
"""

SAMPLE_TYPE = 200
IN_USER_MENU = 64
EL_CALIBRATE_MODE = 11
CAL_ERR_BEEP, CAL_GOOD_BEEP = -1, 0
ENTER_KEY, ESC_KEY = 13, 27
PAGE_UP, PAGE_DOWN = 0x4900, 0x5100
CURS_UP, CURS_DOWN, CURS_LEFT, CURS_RIGHT = 0x4800, 0x5000, 0x4B00, 0x4D00
