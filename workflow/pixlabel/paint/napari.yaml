name: pixlabel
display_name: pixlabel
categories: [Annotation, Segmentation]
contributions:
  commands:
    - id: pixlabel.paint
      title: Paint
      python_name: pixlabel.paint.window.panel:Panel
  widgets:
    - command: pixlabel.paint
      display_name: Paint
