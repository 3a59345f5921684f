"""Lowers IR with layouts to code for one lane. Only what a vendor alone has lives in its folder."""
