"""The layout algebra: which register, lane and warp, or which address, holds each element of a tile."""
