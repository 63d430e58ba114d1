"""Does for a pod of `--to kubernetes` what a kubelet would, with a process and a folder for a container."""
import base64
import json
import os
import subprocess

IMAGE = 'defaults { container "debian:12" }\n'
MOUNT = "/jsl"


def with_image(source):
    """The program, with an image for each job."""
    if "defaults {" in source:
        return source.replace("defaults {", 'defaults { container "debian:12";', 1)
    return IMAGE + source


def manifests(text):
    """Each job's objects by kind, from what `jsl build` printed."""
    found, text = [], text.strip()
    while text:
        document, end = json.JSONDecoder().raw_decode(text)
        found.append({item["kind"]: item for item in document["items"]})
        text = text[end:].strip()
    return found


def mount(config_map, items, folder):
    contents = {key: text.encode() for key, text in config_map["data"].items()}
    contents.update({key: base64.b64decode(text) for key, text in config_map.get("binaryData", {}).items()})
    for item in items:
        path = folder / item["path"]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents[item["key"]])
        path.chmod(item.get("mode", 0o644))


def environment_of_image(folder):
    """Every host's name resolves at once, and no name server is asked."""
    (folder / "bin").mkdir(parents=True, exist_ok=True)
    (folder / "bin/getent").write_text("#!/bin/sh\n")
    (folder / "bin/getent").chmod(0o755)
    return {"PATH": f"{folder}/bin:{os.environ['PATH']}", "TMPDIR": str(folder), "FROM_IMAGE": "yes"}


def start_pod(spec, config_map, index, folder, cwd, shell=("/bin/sh",), failures="", log=None):
    """`folder` is the pod's own."""
    container, = spec["containers"]
    mount(config_map, spec["volumes"][0]["configMap"]["items"], folder / "jsl")
    environment = environment_of_image(folder)
    for variable in container["env"]:
        assert "$" not in variable.get("value", "")
        annotation = failures if "job-index-failure-count" in str(variable) else str(index)
        environment[variable["name"]] = variable.get("value", annotation).replace(MOUNT, f"{folder}/jsl")
    assert container["command"] == ["/bin/sh", f"{MOUNT}/launch"] and "args" not in container
    return subprocess.Popen([*shell, folder / "jsl/launch"], env=environment, cwd=cwd, stdin=subprocess.DEVNULL,
                            stdout=log)


def run_job(objects, folder, cwd, shell=("/bin/sh",)):
    """The exit status of each pod."""
    spec = objects["Job"]["spec"]
    pods = [start_pod(spec["template"]["spec"], objects["ConfigMap"], index, folder / str(index), cwd, shell)
            for index in range(spec["completions"])]
    return [pod.wait(timeout=40) for pod in pods]
