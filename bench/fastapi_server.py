"""The usual way to serve scikit-learn: a pickled pipeline, named by MODEL, behind FastAPI."""

import os
import pickle
from typing import Any

from fastapi import FastAPI
from pydantic import BaseModel

with open(os.environ["MODEL"], "rb") as file:
    pipeline = pickle.load(file)

app = FastAPI()


class Query(BaseModel):
    texts: list[str]


# It is async because that is the faster way for short work: no thread takes part.
async def predict(query: Query) -> Any:
    rows = pipeline.predict_proba(query.texts)
    answers = [{"label": str(pipeline.classes_[r.argmax()]), "confidence": r.max()} for r in rows]
    return {"answers": answers}


app.post("/predict")(predict)
