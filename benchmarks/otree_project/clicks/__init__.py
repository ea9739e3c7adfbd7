"""One live page, which stores each click as a row and answers with the node's value."""

from typing import Any

from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, ExtraModel, Page, models


class C(BaseConstants):
    NAME_IN_URL = "clicks"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    pass


class Click(ExtraModel):
    player = models.Link(Player)
    node = models.IntegerField()
    client_ms = models.FloatField()


def creating_session(subsession: Subsession) -> None:
    # oTree reads a player's whole group at each message, so groups of one are its quickest case.
    subsession.set_group_matrix([[player] for player in subsession.get_players()])


class Board(Page):
    @staticmethod
    def live_method(player: Player, click: dict[str, Any]) -> dict[int, dict[str, int]]:
        Click.create(player=player, node=click["node"], client_ms=click["client_ms"])
        return {player.id_in_group: {"value": click["node"]}}


page_sequence = [Board]
