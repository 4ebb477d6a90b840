"""The demo's five objects, and where they stand."""

from girsdf_ros.sim.table.objects import TableObject, apple, banana, bottle, bowl, cup, stand


def lay_table() -> list[TableObject]:
    placed = {
        "cup": stand(cup((0.03, 0.16, 0.36)), 0.11, 0.37, turn_deg=-18),
        "bottle": stand(bottle((0.008, 0.05, 0.014)), -0.01, 0.74),
        "apple": stand(apple((0.42, 0.012, 0.014)), -0.16, 0.52),
        "banana": stand(banana((0.82, 0.58, 0.05)), -0.135, 0.35, turn_deg=-12),
        "bowl": stand(bowl((0.8, 0.8, 0.77)), 0.25, 0.66),
    }
    return [TableObject(number, *item) for number, item in enumerate(placed.items())]
