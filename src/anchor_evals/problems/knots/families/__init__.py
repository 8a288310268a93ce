"""Every family, in the order in which they take turns."""

from anchor_evals.problems.knots.families import (
    counting,
    crossings,
    games,
    geometry,
    orderings,
    processes,
    selections,
)

# Categories alternate, so that a short run has about the whole mix.
FAMILIES = (
    processes.counting_out,
    crossings.night_bridge,
    counting.street_routes,
    games.coin_row,
    geometry.drilled_block,
    crossings.hanoi,
    processes.lockers,
    selections.knapsack,
    counting.odd_dice,
    processes.rabbits,
    orderings.merging_piles,
    counting.skipped_sum,
    games.take_away,
    selections.job_sharing,
    processes.card_deal,
    geometry.rectangles,
    orderings.tap_queue,
    counting.postage,
    processes.bottle_trade,
    selections.number_triangle,
)
