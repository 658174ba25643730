"""The size of report.html for made-up genes with deep evidence, and how soon Chromium opens it."""

import argparse
import sys
import time
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).parents[1]))
from browser import chromium
from made_atlas import made_atlas, write_page

USES = {
    "search": ("#search", "zinc kinase"),
    "clear it": ("#search", ""),
    "sort by product": ("th:nth-child(3) button",),
    "draw a gene": ("#listing tbody tr:last-child",),
    "draw 1 Mb": ("#search", "chr1:1-1,000,000"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a folder for the report")
    parser.add_argument("--genes", type=int, default=40_000)
    parser.add_argument("--sequences", type=int, default=20)
    parser.add_argument("--tracks", type=int, default=0)
    parser.add_argument("--reuse", action="store_true", help="open the report that is there")
    options = parser.parse_args()
    page = options.output / "report.html"
    if not options.reuse:
        atlas = made_atlas(options.genes, options.sequences, options.tracks)
        began = time.process_time()
        write_page(atlas, options.output)
        print(f"written in {time.process_time() - began:.1f} CPU-s")
    print(f"{page.stat().st_size / 1e6:.1f} MB")
    with chromium() as browser:
        seconds = [browser.open(page) for _ in range(3)]
        print(f"opened in {median(seconds):.2f} s, the median of", *(f"{s:.2f}" for s in seconds))
        print(*browser.texts("#bounds"))
        for name, use in USES.items():
            print(f"{name}: {browser.use(*use):.2f} s")
        assert not browser.errors()


if __name__ == "__main__":
    main()
