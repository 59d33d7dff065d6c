<View>
  <View className="dpbd-document">
    <Text name="text" value="$text" granularity="{{ granularity }}"/>
  </View>
  <View className="dpbd-classes">
    <Choices name="label" toName="text" choice="single-radio" showInline="true">
      {% for name in classes %}
      <Choice {{ name | literal }}{% if loop.index < 10 %} hotkey="{{ loop.index }}"{% endif %}/>
      {% endfor %}
    </Choices>
  </View>
</View>
