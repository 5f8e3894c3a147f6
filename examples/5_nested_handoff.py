"""嵌套团队里的成员，把控制权交给外层团队的成员。(A member of a nested team hands control out of it.)"""

from teamgraph import Agent, Network, Workflow

客服部 = Workflow(
    [
        Agent(
            "受理员",
            "整理客户的诉求。",
            instructions="用一句话整理诉求。涉及起诉或索赔的，交给法务。",
            handoffs=["法务"],
        ),
        Agent("回复员", "回复客户。", instructions="用两句话礼貌地回复客户。"),
    ],
    name="客服部",
    description="处理日常的客户问题。",
)
法务 = Agent("法务", "处理起诉、索赔等法律问题。", instructions="用两句话告诉客户接下来的法律流程。")
team = Network([客服部, 法务], name="公司")

if __name__ == "__main__":
    result = team.run("你们的充电器烧坏了我的电脑，我要起诉并索赔。")
    print(f"{result.trace}\n\n{result.answer}")
