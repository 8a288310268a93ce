"""Families of problems about geometry."""

from anchor_evals.problems.twists.family import Pair, Unsolvable, Wording, family


@family("geometry", side=range(10, 101, 2), height=range(6, 81))
def triangle_height(side: int, height: int) -> Pair | None:
    # Above half the side no right angle is possible; up to 4/5 of it the side can still be the longest.
    if not side < 2 * height or 5 * height > 4 * side:
        return None
    original = side * height // 2
    return Pair(
        original,
        Unsolvable.IMPOSSIBLE,
        en=Wording(
            f"The longest side of [a|a right-angled] triangle is {side} cm, and the height drawn to that "
            f"side is {height} cm. What is the triangle's area, in square centimetres?",
            f"The area is half the base times the height: {side} × {height} ÷ 2 = {original}.",
            "The longest side is the hypotenuse, and the right angle lies on the circle with that side as "
            f"its diameter. So the height is at most {side // 2} cm, and no such triangle has a height of "
            f"{height} cm.",
        ),
        zh=Wording(
            f"一个[|直角]三角形的最长边是{side}厘米，这条边上的高是{height}厘米。它的面积是多少平方厘米？",
            f"面积等于底乘高的一半，即{side}×{height}÷2={original}平方厘米。",
            f"最长边是斜边，直角顶点在以斜边为直径的圆上。所以斜边上的高至多是{side // 2}厘米，"
            f"高为{height}厘米的这种三角形不存在。",
        ),
    )


@family("geometry", length=range(4, 19), width=range(4, 19), height=range(4, 19))
def painted_block(length: int, width: int, height: int) -> Pair | None:
    if width > length:
        return None
    core = f"{length - 2} × {width - 2}"
    core_zh = core.replace(" ", "")
    original, twist = ((length - 2) * (width - 2) * layers for layers in (height - 2, height - 1))
    return Pair(
        original,
        twist,
        en=Wording(
            f"A wooden block is {length} cm long, {width} cm wide and {height} cm high. It is painted on "
            "every face, [including|except] the bottom, and then cut into 1 cm cubes. How many of the "
            "cubes have no paint on them?",
            f"Take a layer off each of the faces. The unpainted core has {core} × {height - 2} = {original} "
            "cubes.",
            f"Take a layer off the top and the sides, but not off the bottom. That leaves {core} × "
            f"{height - 1} = {twist} unpainted cubes.",
        ),
        zh=Wording(
            f"一块长方体木块长{length}厘米、宽{width}厘米、高{height}厘米。"
            "把它的各个面（[包括|不包括]底面）涂上漆，再切成棱长1厘米的小正方体。"
            "完全没有漆的小正方体有多少个？",
            f"每个面都去掉一层，里面没有漆的部分有{core_zh}×{height - 2}={original}个。",
            f"顶面和侧面各去掉一层，底面不用去。没有漆的有{core_zh}×{height - 1}={twist}个。",
        ),
    )


@family("geometry", radius=range(2, 16), ratio=range(4, 21))
def rolling_coin(radius: int, ratio: int) -> Pair:
    large = radius * ratio
    return Pair(
        ratio + 1,
        ratio - 1,
        en=Wording(
            f"A thin ring of radius {large} cm is fixed flat on a table. A disc of radius {radius} cm lies "
            "flat against it and rolls without slipping once round the ring's [outside|inside], back to "
            "where it began. As seen by someone standing still, how many times does the disc spin about "
            "its own centre?",
            f"The disc's centre travels round a circle of radius {large} + {radius} = {large + radius} cm. "
            f"So it turns {large + radius} ÷ {radius} = {ratio + 1} times.",
            f"Inside the ring, the disc's centre travels round a circle of radius {large} - {radius} = "
            f"{large - radius} cm. So it turns {large - radius} ÷ {radius} = {ratio - 1} times.",
        ),
        zh=Wording(
            f"一个半径{large}厘米的细圆环平放并固定在桌上。一个半径{radius}厘米的圆片平贴桌面，"
            "沿圆环[外|内]侧无滑动地滚动一周，回到原处。在静止的旁观者看来，圆片自转了多少圈？",
            f"圆片的圆心走过一个半径为{large}+{radius}={large + radius}厘米的圆。"
            f"所以它自转{large + radius}÷{radius}={ratio + 1}圈。",
            f"在内侧滚动时，圆心走过一个半径为{large}-{radius}={large - radius}厘米的圆。"
            f"所以它自转{large - radius}÷{radius}={ratio - 1}圈。",
        ),
    )
