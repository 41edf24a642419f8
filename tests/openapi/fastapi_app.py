"""An ordinary FastAPI app, whose replies say what it received. Prints its port."""

import hashlib
import socket
from datetime import date
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import Body, FastAPI, File, Form, Header, Query, Response, UploadFile
from pydantic import BaseModel, Field

app = FastAPI(title="Склад товаров")


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(ge=1, le=9)


class Dog(BaseModel):
    kind: Literal["dog"]
    born: date


class Item(BaseModel):
    name: str = Field(min_length=1)
    price: float = 1.5
    note: str | None = None
    parts: list["Item"] = []


async def describe(file: UploadFile | None) -> dict[str, Any] | None:
    if file is None:
        return None
    digest = hashlib.sha256(await file.read()).hexdigest()
    return {"filename": file.filename, "type": file.content_type, "sha256": digest}


@app.post("/upload", operation_id="upload")
async def upload(
    file: UploadFile, caption: Annotated[str, Form()], cover: Annotated[UploadFile | None, File()] = None
) -> dict[str, Any]:
    return {"file": await describe(file), "cover": await describe(cover), "caption": caption}


@app.post("/album", operation_id="album")
async def album(files: list[UploadFile]) -> list[Any]:
    return [await describe(file) for file in files]


@app.post("/login", operation_id="login")
def login(name: Annotated[str, Form()], remember: Annotated[bool, Form()] = False) -> dict[str, Any]:
    return {"name": name, "remember": remember}


@app.patch("/items/{item_id}", operation_id="edit")
def edit(item_id: int, item: Item) -> dict[str, Any]:
    return {"id": item_id, **item.model_dump(exclude_unset=True)}


@app.post("/pets", operation_id="adopt")
def adopt(pet: Annotated[Cat | Dog, Body(discriminator="kind")]) -> Cat | Dog:
    return pet


@app.get("/search", operation_id="search")
def search(
    item: Item,
    response: Response,
    tag: Annotated[list[str] | None, Query()] = None,
    x_api_version: Annotated[str, Header()] = "2026-01-01",
) -> dict[str, Any]:
    response.headers["X-Total-Count"] = "7"
    return {"name": item.name, "tag": tag, "version": x_api_version}


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
