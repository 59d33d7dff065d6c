"""Further Label Studio users, each with a session of their own, making the calls that a browser makes."""

import secrets

import httpx


class Person:
    def __init__(self, studio, name):
        """`studio` is the owner's connection, which gives the invitation."""
        self.http = httpx.Client(base_url=studio.url, timeout=60)
        signup = f"/user/signup/?token={studio.call('GET', '/api/invite')['token']}"
        self.http.get(signup)
        form = {"email": f"{name}-{secrets.token_hex(3)}@example.com", "password": secrets.token_hex(8)}
        form |= {"csrfmiddlewaretoken": self.http.cookies["csrftoken"], "how_find_us": "Other"}
        assert self.http.post(signup, data=form).is_redirect

    def next_task(self, project):
        """None if the stream is empty."""
        # With a selection or an ordering in the body, this would be "Label Tasks As Displayed".
        answer = self.http.post("/api/dm/actions", params={"id": "next_task", "project": project}, json={})
        return None if answer.status_code == 404 else answer.raise_for_status().json()

    def submit(self, task, result, **more):
        parent = {"parent_prediction": task["predictions"][0]["id"]} if task.get("predictions") else {}
        body = {"result": result, **parent, **more}
        return self.http.post(f"/api/tasks/{task['id']}/annotations", json=body).raise_for_status().json()

    def edit(self, annotation, result):
        self.http.patch(f"/api/annotations/{annotation['id']}", json={"result": result}).raise_for_status()

    def delete(self, annotation):
        self.http.delete(f"/api/annotations/{annotation['id']}").raise_for_status()
