"""Shapes with holes in them."""

from itertools import product
from math import comb

from anchor_evals.problems.knots.family import Draw, Knot, Solution, family, total_of
from anchor_evals.problems.knots.text import Bilingual, added, bracketed


def _cells(draw: Draw, first: int, second: int, how_many: int) -> list[tuple[int, int]]:
    return sorted(draw.sample(list(product(range(1, first + 1), range(1, second + 1))), how_many))


@family("geometry")
def drilled_block(draw: Draw) -> Knot:
    """A block of cubes with tunnels that cross."""
    length, width, height = draw.numbers(3, *draw.by_level((4, 6), (5, 7), (7, 9), (9, 11), (12, 15)))
    tunnels = draw.by_level(2, 4, 8, 13, 20)
    along_z = _cells(draw, length, width, tunnels)
    along_y = _cells(draw, length, height, tunnels)
    along_x = _cells(draw, width, height, tunnels)
    steps = [
        Bilingual(
            "In each layer, strike out the rows and columns that are drilled away, then the cubes lost to "
            "the upright tunnels that lie outside them.",
            "逐层计算：先去掉整条被钻掉的行和列，再去掉不在这些行列上的竖直孔。",
        )
    ]
    layers = []
    for layer in range(1, height + 1):
        lost_x = {x for x, z in along_y if z == layer}
        lost_y = {y for y, z in along_x if z == layer}
        upright = sum(x not in lost_x and y not in lost_y for x, y in along_z)
        rows, columns = length - len(lost_x), width - len(lost_y)
        layers.append(rows * columns - upright)
        kept = f"{rows} × {columns} - {upright} = {layers[-1]}"
        steps.append(Bilingual(f"Layer {layer} keeps {kept}.", f"第{layer}层剩{kept}块。"))
    each_layer = f"{length} × {width} - {tunnels} = {length * width - tunnels}"
    xy, xz, yz = bracketed(along_z), bracketed(along_y), bracketed(along_x)
    return Knot(
        Bilingual(
            f"A block is glued together from small cubes: {length} along the x axis, {width} along y and "
            f"{height} along z. Each cube has coordinates (x, y, z), counted from 1. Tunnels are drilled "
            f"right through it, removing every cube whose (x, y) is one of {xy.en}[|; every cube whose "
            f"(x, z) is one of {xz.en}; and every cube whose (y, z) is one of {yz.en}]. How many of the "
            "small cubes are not removed?",
            f"一个长方体由小正方体粘成，沿x轴有{length}块，沿y轴有{width}块，沿z轴有{height}块，"
            "每块的坐标（x，y，z）都从1算起。现在钻一些贯穿的孔："
            f"凡（x，y）为{xy.zh}之一的小正方体都被钻掉[|；凡（x，z）为{xz.zh}之一的也被钻掉；"
            f"凡（y，z）为{yz.zh}之一的也被钻掉]。没有被钻掉的小正方体有多少块？",
        ),
        original=Solution(
            (length * width - tunnels) * height,
            [
                Bilingual(
                    f"Each of the {height} layers keeps {each_layer}.",
                    f"共{height}层，每层剩{each_layer}块。",
                )
            ],
            Bilingual("Together the layers keep {}.", "各层一共剩{}块。"),
            parts=1,
        ),
        solution=total_of(layers, steps, Bilingual("the cubes in all the layers", "各层剩下的块数")),
        shortcuts=[length * width * height - tunnels * (length + width + height)],
    )


@family("geometry")
def rectangles(draw: Draw) -> Knot:
    """The rectangles on a board, where some squares may not be covered."""
    rows, columns = draw.size(4, 5, 7, 9, 11), draw.size(4, 5, 7, 9, 12)
    black = _cells(draw, rows, columns, draw.by_level(2, 4, 7, 10, 14))
    steps = [
        Bilingual(
            "Fix the top row and try each bottom row. A run of k columns that are white between them holds "
            "k(k + 1)/2 rectangles.",
            "固定最上面一行，逐一尝试最下面一行。在这些行里全白的连续k列含有k(k + 1)/2个长方形。",
        )
    ]
    parts = []
    for top in range(1, rows + 1):
        counts = [
            _spans(columns, blocked={column for row, column in black if top <= row <= bottom})
            for bottom in range(top, rows + 1)
        ]
        parts.append(sum(counts))
        steps.append(
            Bilingual(f"Top row {top} gives {added(counts)}.", f"以第{top}行为顶的有{added(counts)}个。")
        )
    across, down = comb(rows + 1, 2), comb(columns + 1, 2)
    edges = Bilingual(
        f"There are {across} ways to choose the top and bottom edges, and {down} to choose the sides.",
        f"上下两条边有{across}种选法，左右两条边有{down}种选法。",
    )
    covering = [row * (rows + 1 - row) * column * (columns + 1 - column) for row, column in black]
    places = bracketed(black)
    return Knot(
        Bilingual(
            f"A board has {rows} rows and {columns} columns of small squares, numbered from 1. [All the "
            f"squares are white|The squares at these (row, column) positions are black, and the rest are "
            f"white: {places.en}]. How many rectangles along the grid lines are made of white squares only? "
            "Squares of every size count as rectangles, and so do equal shapes in different places.",
            f"一块方格板有{rows}行、{columns}列，行和列都从1起编号。[所有方格都是白色的|"
            f"位置（行，列）为{places.zh}的方格是黑色的，其余都是白色的]。"
            "沿格线能数出多少个完全由白格组成的长方形？各种大小的正方形也算，位置不同的分别计数。",
        ),
        original=Solution(
            across * down, [edges], Bilingual("Their product is {}.", "两数相乘得{}。"), parts=1
        ),
        solution=total_of(parts, steps, Bilingual("the rectangles for every top row", "以各行为顶的个数")),
        shortcuts=[across * down - sum(covering)],
    )


def _spans(columns: int, blocked: set[int]) -> int:
    """How many runs of neighbouring columns avoid the blocked ones."""
    total = run = 0
    for column in range(1, columns + 1):
        run = 0 if column in blocked else run + 1
        total += run
    return total
