"""Markdown tables, printed a row at a time so that a run that dies keeps what it measured."""


def heading(caption, *columns):
    print(f"{caption}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def hardware():
    import torch

    return f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
