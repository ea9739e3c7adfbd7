import pytest
from sqlalchemy import select, update

from app.storage.database import begin_writing, brief_connection, db
from app.storage.studies import StoredStudy
from tests.support.server import add_study

CLOSING = update(StoredStudy).values(status="closed")


@pytest.fixture(autouse=True)
def _open_study(app):
    add_study(app, "demo")
    with app.app_context():
        yield


@pytest.mark.both_databases
def test_writing_on_a_brief_connection_is_undone_unless_committed():
    with brief_connection() as connection, begin_writing(connection):
        connection.execute(CLOSING)

    assert db.session.scalar(select(StoredStudy.status)) == "open"


@pytest.mark.both_databases
def test_the_next_user_of_a_brief_connection_gets_a_transaction():
    with brief_connection() as connection:
        driver = connection.connection.driver_connection
    db.session.execute(CLOSING)
    assert db.session.connection().connection.driver_connection is driver
    db.session.rollback()

    assert db.session.scalar(select(StoredStudy.status)) == "open"
