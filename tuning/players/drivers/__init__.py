"""One driver for each protocol that outside engines speak."""

from tuning.players.drivers import codingame, connectk, gomocup, kaggle, two_connect_two
from tuning.players.drivers.base import Driver

# By the prefix of the player string.
DRIVERS: dict[str, type[Driver]] = {
    "connectk": connectk.ConnectK,
    "2c2": two_connect_two.TwoConnectTwo,
    "gomocup": gomocup.Gomocup,
    "kaggle": kaggle.Kaggle,
    "codingame": codingame.CodinGame,
}
