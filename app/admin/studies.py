"""The list of studies."""

from flask import render_template

from app.admin.blueprint import admin
from app.runs.catalog import all_studies
from app.storage.studies import StoredStudy


@admin.get("/")
def home() -> str:
    return render_template("admin/home.html", studies=all_studies())


@admin.get("/studies/<study_name>/")
def watch(stored: StoredStudy) -> str:
    return render_template("admin/study.html")
